/* Assembles PTX with the driver's compiler, caches the result and loads it. */
#include "devices/cuda/code.h"

#include "devices/common/grid.h"

#include <stdlib.h>

enum { ASSEMBLER_LOG_SIZE = 4096, DEFAULT_BLOCK_THREADS = 256, MIN_BLOCK_THREADS = 64 };

static cu_result run_linker(const struct bytes *ptx, unsigned max_registers, struct bytes *cubin,
                            struct bytes *log)
{
    char error_log[ASSEMBLER_LOG_SIZE] = "";
    int options[] = {CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_SIZE, CU_JIT_MAX_REGISTERS};
    void *values[] = {error_log, (void *)(sizeof error_log - 1), (void *)(uintptr_t)max_registers};
    cu_linker linker = NULL;
    unsigned option_count = max_registers ? COUNT_OF(options) : COUNT_OF(options) - 1;
    CU_TRY(cu.link_create(option_count, options, values, &linker));

    void *image = NULL;
    size_t size = 0;
    cu_result result = cu.link_add(linker, CU_INPUT_PTX, ptx->data, ptx->size + 1, "kernel", 0, NULL, NULL);
    if (!result)
        result = cu.link_complete(linker, &image, &size);
    if (!result)
        bytes_append(cubin, image, size);
    else if (error_log[0])
        bytes_print(log, "%s\n", error_log);
    cu.link_destroy(linker);
    return cubin->failed ? CU_NO_HOST_MEMORY : result;
}

static cu_result assemble(const struct bytes *ptx, unsigned max_registers, struct bytes *cubin,
                          struct bytes *log)
{
    if (!process_enter_compiler(false))
        return CU_DEINITIALIZED;
    cu_result result = run_linker(ptx, max_registers, cubin, log);
    process_leave_compiler();
    return result;
}

static cu_result load_module(struct gpu *gpu, const struct bytes *ptx, unsigned max_registers,
                             cu_module *module, struct bytes *log)
{
    struct bytes key = {0}, cubin = {0};
    bytes_print(&key, "cubin %d %u.%u %u\n", cu.release, gpu->major, gpu->minor, max_registers);
    bytes_append(&key, ptx->data, ptx->size);

    cu_result result = key.failed ? CU_NO_HOST_MEMORY : CU_SUCCESS;
    if (!result && !compiler_cache_load(key.data, key.size, &cubin)) {
        result = assemble(ptx, max_registers, &cubin, log);
        if (!result)
            compiler_cache_store(key.data, key.size, cubin.data, cubin.size);
    }
    if (!result)
        result = cu.module_load(module, cubin.data);
    bytes_free(&key);
    bytes_free(&cubin);
    return result;
}

cu_result code_load_ptx(struct gpu *gpu, const struct bytes *ptx, unsigned max_registers,
                        struct loaded_function *loaded, struct bytes *log)
{
    struct loaded_function created = {0};
    CU_TRY(load_module(gpu, ptx, max_registers, &created.module, log));
    cu_result result = cu.module_function(&created.function, created.module, KERNEL_ENTRY_NAME);
    if (result)
        cu.module_unload(created.module);
    else
        *loaded = created;
    return result;
}

cu_result code_load_once(struct gpu *gpu, _Atomic(cu_function) *function, const char *format, ...)
{
    if (*function)
        return CU_SUCCESS;
    struct bytes ptx = {0}, log = {0};
    va_list arguments;
    va_start(arguments, format);
    bytes_print_list(&ptx, format, arguments);
    va_end(arguments);

    mutex_lock(&gpu->code_lock);
    struct loaded_function loaded = {.function = *function};
    cu_result result = CU_SUCCESS;
    if (!loaded.function)
        result = ptx.failed ? CU_NO_HOST_MEMORY : code_load_ptx(gpu, &ptx, 0, &loaded, &log);
    *function = loaded.function;
    mutex_unlock(&gpu->code_lock);
    bytes_free(&ptx);
    bytes_free(&log);
    return result;
}

static cu_result load_register_capped(struct gpu *gpu, struct code *code)
{
    const struct device_capabilities *capabilities = &gpu->device.capabilities;
    unsigned registers = gpu->registers_per_block / capabilities->target.max_group_size;
    struct bytes log = {0};
    mutex_lock(&gpu->code_lock);
    cu_result result = code->register_capped.module
                           ? CU_SUCCESS
                           : code_load_ptx(gpu, &code->ptx, registers, &code->register_capped, &log);
    mutex_unlock(&gpu->code_lock);
    bytes_free(&log);
    return result;
}

cu_result code_function(struct gpu *gpu, const struct variant *variant, uint32_t threads,
                        uint32_t dynamic_shared, cu_function *function)
{
    struct code *code = variant->code;
    bool needs_register_cap = threads > code->max_threads;
    if (needs_register_cap)
        CU_TRY(load_register_capped(gpu, code));
    *function = needs_register_cap ? code->register_capped.function : code->uncapped.function;

    uint64_t declared = variant->facts.static_local_size - gpu_displaced_local_size(&variant->facts);
    if (declared + dynamic_shared <= GPU_MAX_STATIC_SHARED)
        return CU_SUCCESS;
    return cu.function_set_attribute(*function, CU_FUNCTION_MAX_DYNAMIC_SHARED,
                                     (int)(gpu->device.capabilities.local_memory_size - declared));
}

/* Reads the function's limits, and finds the block size with the best occupancy. Smaller blocks start more
 * slowly, so one is chosen only if it keeps clearly more threads resident. */
static cu_result measure(struct code *code)
{
    int max_threads = 0, stack_size = 0, registers = 0, most_resident = -1;
    CU_TRY(cu.function_attribute(&max_threads, CU_FUNCTION_MAX_THREADS, code->uncapped.function));
    CU_TRY(cu.function_attribute(&stack_size, CU_FUNCTION_STACK_SIZE, code->uncapped.function));
    CU_TRY(cu.function_attribute(&registers, CU_FUNCTION_REGISTERS, code->uncapped.function));
    code->registers = registers;
    code->max_threads = code->best_threads = max_threads;
    code->stack_size = stack_size;
    for (int threads = MIN(DEFAULT_BLOCK_THREADS, max_threads); threads >= MIN_BLOCK_THREADS; threads /= 2) {
        int blocks = 0;
        CU_TRY(cu.resident_blocks(&blocks, code->uncapped.function, threads, 0));
        if (blocks * threads > most_resident + most_resident / 16) {
            most_resident = blocks * threads;
            code->best_threads = threads;
        }
    }
    return CU_SUCCESS;
}

/* Only the driver's linker hands out machine code for the cache, but it assembles for relocation, which costs
 * registers and keeps the unused results of atomics. A candidate is therefore assembled whole, and left to
 * the driver's own cache. It is loaded as a library, because assembling a module holds the context's lock and
 * stalls every launch. Only the last step involves the context; it waits for running kernels, but blocks no
 * other thread. */
static cu_result load_whole(const struct bytes *ptx, struct code *code)
{
    if (!process_enter_compiler(true))
        return CU_DEINITIALIZED;
    cu_kernel kernel = NULL;
    cu_result result = cu.library_load(&code->library, ptx->data, NULL, NULL, 0, NULL, NULL, 0);
    if (!result)
        result = cu.library_kernel(&kernel, code->library, KERNEL_ENTRY_NAME);
    process_leave_compiler();
    return result ? result : cu.kernel_function(&code->uncapped.function, kernel);
}

static cu_result load_and_measure(struct gpu *gpu, const struct variant *variant, const struct bytes *ptx,
                                  struct bytes *log)
{
    struct code *code = variant->code;
    CU_TRY(gpu_enter(gpu));
    cu_result result =
        variant->base ? load_whole(ptx, code) : code_load_ptx(gpu, ptx, 0, &code->uncapped, log);
    if (!result)
        result = measure(code);
    gpu_leave();
    if (code->max_threads < gpu->device.capabilities.target.max_group_size)
        bytes_append(&code->ptx, ptx->data, ptx->size);
    return code->ptx.failed ? CU_NO_HOST_MEMORY : result;
}

enum device_status code_load(struct device *device, const struct kernel_description *kernel,
                             struct variant *variant, const struct kernel_code *generated, struct bytes *log)
{
    if (!grid_code_fits(device, kernel, &generated->facts, log))
        return DEVICE_NO_RESOURCES;
    variant->code = calloc(1, sizeof(struct code));
    if (!variant->code)
        return DEVICE_NO_HOST_MEMORY;
    cu_result result = load_and_measure(gpu_of(device), variant, &generated->image, log);
    if (result) {
        bytes_print(log, "error: the NVIDIA driver cannot load kernel %s: %s\n", kernel->name,
                    driver_error_text(result));
        code_unload(device, variant);
    }
    return gpu_status(result);
}

void code_unload(struct device *device, struct variant *variant)
{
    struct code *code = variant->code;
    struct gpu *gpu = gpu_of(device);
    if ((code->uncapped.module || code->library) && gpu_enter(gpu) == CU_SUCCESS) {
        mutex_lock(&gpu->unload_lock);
        gpu->unloads++;
        mutex_unlock(&gpu->unload_lock);
        if (code->library)
            cu.library_unload(code->library);
        else
            cu.module_unload(code->uncapped.module);
        if (code->register_capped.module)
            cu.module_unload(code->register_capped.module);
        gpu_leave();
    }
    bytes_free(&code->ptx);
    free(code);
    variant->code = NULL;
}

static cu_result count_resources(struct gpu *gpu, const struct variant *variant,
                                 struct code_resources *resources)
{
    cu_function function = NULL;
    int registers = 0, stack_size = 0, blocks = 0;
    CU_TRY(code_function(gpu, variant, resources->group_size, gpu_displaced_local_size(&variant->facts),
                         &function));
    CU_TRY(cu.function_attribute(&registers, CU_FUNCTION_REGISTERS, function));
    CU_TRY(cu.function_attribute(&stack_size, CU_FUNCTION_STACK_SIZE, function));
    CU_TRY(cu.resident_blocks(&blocks, function, (int)resources->group_size,
                              gpu_displaced_local_size(&variant->facts)));
    resources->registers = registers;
    resources->spilled_size = stack_size - MIN((uint64_t)stack_size, variant->facts.private_size);
    resources->resident_threads = blocks * round_up(resources->group_size, GPU_WARP_SIZE);
    return CU_SUCCESS;
}

static enum device_status measure_code(struct device *device, const struct kernel_description *kernel,
                                       const struct kernel_code *generated, uint32_t group_size,
                                       struct code_resources *resources, struct bytes *log)
{
    struct gpu *gpu = gpu_of(device);
    struct variant variant = {.facts = generated->facts};
    enum device_status status = code_load(device, kernel, &variant, generated, log);
    if (status != DEVICE_OK)
        return status;
    const struct code *code = variant.code;
    *resources = (struct code_resources){.group_size = group_size ? group_size : code->best_threads,
                                         .private_size = generated->facts.private_size,
                                         .most_resident_threads = gpu->multiprocessor_threads};
    cu_result result = gpu_enter(gpu);
    if (!result) {
        result = count_resources(gpu, &variant, resources);
        gpu_leave();
    }
    if (result)
        bytes_print(log, "error: the NVIDIA driver cannot describe kernel %s: %s\n", kernel->name,
                    driver_error_text(result));
    code_unload(device, &variant);
    return gpu_status(result);
}

enum device_status code_explain(struct device *device, struct explain_query query,
                                struct explanation *explanation, struct code_resources *resources,
                                struct bytes *log)
{
    const uint32_t *local_size = query.specialization.local_size;
    struct kernel_code code = {0};
    enum device_status status = device_status_from_compiler(
        compiler_explain(query.module, query.kernel, &query.specialization, explanation, &code, log));
    if (status == DEVICE_OK)
        status = measure_code(device, query.kernel, &code, local_size[0] * local_size[1] * local_size[2],
                              resources, log);
    bytes_free(&code.image);
    return status;
}
