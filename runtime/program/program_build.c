/* Builds, compiles and links programs. A call marks its devices' builds as in progress, compiles with no lock
 * held, and then publishes all the results at once. */
#include "base/thread.h"
#include "base/trace.h"
#include "runtime/core/error.h"
#include "runtime/program/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The build for one of the program's devices, while it is in progress. */
struct attempt {
    bool is_wanted;
    cl_int status;
    struct module **inputs; /* The retained modules to link. */
    struct program_build result;
};

struct builder {
    cl_program program;
    const struct build_request *request;
    struct attempt *attempts; /* One for each of the program's builds, in the same order. */
    struct compiler_constant *constants;
};

/* ---- Claiming ---- */

/* Collects the modules to link for one device. The attempt is wanted only if there are some. */
static cl_int gather_inputs(const struct builder *builder, struct attempt *attempt)
{
    const struct build_request *request = builder->request;
    cl_context context = builder->program->context;
    attempt->inputs = (struct module **)calloc(request->input_count, sizeof *attempt->inputs);
    if (!attempt->inputs)
        return refuse_no_memory(context);

    cl_uint found = 0;
    bool is_busy = false;
    for (cl_uint i = 0; i < request->input_count; i++) {
        cl_program input = request->inputs[i];
        const struct program_build *build = program_find_build(input, attempt->result.device);
        mutex_lock(&input->lock);
        is_busy |= build && build->status == CL_BUILD_IN_PROGRESS;
        if (build && build->module && module_describe(build->module)->stage != MODULE_EXECUTABLE)
            module_retain(attempt->inputs[found++] = build->module);
        mutex_unlock(&input->lock);
    }
    if (is_busy)
        return refuse(context, CL_INVALID_OPERATION, "one of the programs is still being built");
    if (found && found < request->input_count)
        return refuse(context, CL_INVALID_OPERATION,
                      "only %u of the %u programs are compiled objects or libraries for %s", found,
                      request->input_count, device_capabilities(attempt->result.device)->name);
    attempt->is_wanted = found;
    return CL_SUCCESS;
}

/* Whether the list names the device or an ancestor, since a build for a device covers its sub-devices. An
 * empty list names every device. */
static bool is_listed(struct device_list listed, cl_device_id device)
{
    for (; device; device = device->parent)
        for (cl_uint i = 0; i < listed.count; i++)
            if (listed.devices[i] == device)
                return true;
    return !listed.count;
}

static cl_int choose_devices(const struct builder *builder)
{
    cl_program program = builder->program;
    struct device_list listed = builder->request->devices;
    for (cl_uint i = 0; i < listed.count; i++)
        builder->attempts[program_find_build(program, listed.devices[i]) - program->builds].is_wanted = true;

    bool has_work = false;
    for (cl_uint i = 0; i < program->device_count; i++) {
        struct attempt *attempt = &builder->attempts[i];
        attempt->is_wanted |= is_listed(listed, program->builds[i].device);
        attempt->result.device = program->builds[i].device;
        if (program->origin == PROGRAM_LINKED)
            TRY(gather_inputs(builder, attempt));
        has_work |= attempt->is_wanted;
    }
    if (!has_work)
        return refuse(program->context, CL_INVALID_OPERATION,
                      "none of the programs is a compiled object or a library");
    return CL_SUCCESS;
}

/* Marks the wanted builds as in progress and copies the specialization constants. Returns NULL, or the reason
 * why the program cannot be built now. */
static const char *claim(const struct builder *builder)
{
    cl_program program = builder->program;
    WEFT_ASSERT(mutex_is_held(&program->lock));
    if (program->kernel_count)
        return "the program still has kernels";
    for (cl_uint i = 0; i < program->device_count; i++)
        if (builder->attempts[i].is_wanted && program->builds[i].status == CL_BUILD_IN_PROGRESS)
            return "the program is being built already";

    for (cl_uint i = 0; i < program->device_count; i++)
        if (builder->attempts[i].is_wanted)
            program->builds[i].status = CL_BUILD_IN_PROGRESS;
    if (program->constant_count)
        memcpy(builder->constants, program->constants, program->constant_count * sizeof *program->constants);
    return NULL;
}

/* ---- Compiling ---- */

static enum compiler_status build_binary(const struct compiler_target *target, struct module *loaded,
                                         const char *options, struct program_build *result)
{
    enum compiler_status status = compiler_check_options(options, &result->log);
    if (status != COMPILER_OK)
        return status;
    if (module_describe(loaded)->stage != MODULE_EXECUTABLE)
        return compiler_link(target, &loaded, 1, "", &result->module, &result->log);
    module_retain(result->module = loaded);
    return COMPILER_OK;
}

static enum compiler_status make_module(const struct builder *builder, cl_uint index)
{
    cl_program program = builder->program;
    const struct build_request *request = builder->request;
    struct attempt *attempt = &builder->attempts[index];
    struct program_build *result = &attempt->result;
    const struct compiler_target *target = &device_capabilities(result->device->root)->target;

    if (program->origin == PROGRAM_BINARY)
        return build_binary(target, program->builds[index].module, request->options, result);
    if (program->origin == PROGRAM_LINKED)
        return compiler_link(target, attempt->inputs, request->input_count, request->options, &result->module,
                             &result->log);
    struct compiler_input input = {.is_spirv = program->origin == PROGRAM_IL,
                                   .text = bytes_text(&program->text),
                                   .size = program->text.size,
                                   .headers = request->headers,
                                   .header_count = request->header_count,
                                   .constants = builder->constants,
                                   .constant_count = program->constant_count};
    return compiler_compile(target, &input, request->options, request->stage, &result->module, &result->log);
}

static cl_int error_for(const struct builder *builder, enum compiler_status status)
{
    bool is_options = status == COMPILER_BAD_OPTIONS;
    if (status == COMPILER_NO_MEMORY)
        return CL_OUT_OF_HOST_MEMORY;
    if (builder->program->origin == PROGRAM_LINKED)
        return is_options ? CL_INVALID_LINKER_OPTIONS : CL_LINK_PROGRAM_FAILURE;
    if (builder->request->stage == MODULE_OBJECT)
        return is_options ? CL_INVALID_COMPILER_OPTIONS : CL_COMPILE_PROGRAM_FAILURE;
    return is_options ? CL_INVALID_BUILD_OPTIONS : CL_BUILD_PROGRAM_FAILURE;
}

static bool required_group_fits(const struct device_capabilities *device,
                                const struct kernel_description *kernel, struct bytes *log)
{
    for (unsigned d = 0; d < 3; d++) {
        if (kernel->required_local_size[d] <= device->max_local_size[d])
            continue;
        bytes_print(
            log, "error: kernel '%s' requires a local size of %u in dimension %u; the device's limit is %u\n",
            kernel->name, kernel->required_local_size[d], d, device->max_local_size[d]);
        return false;
    }
    return true;
}

static bool local_variables_fit(const struct device_capabilities *device,
                                const struct kernel_description *kernel, struct bytes *log)
{
    if (kernel->static_local_size <= device->local_memory_size)
        return true;
    bytes_print(log,
                "error: the variables of kernel '%s' take %" PRIu64
                " bytes of local memory; the device has %" PRIu64 "\n",
                kernel->name, kernel->static_local_size, device->local_memory_size);
    return false;
}

/* Only the device can check inline assembly and unusual operations, and only compiling shows how much private
 * memory is left after optimisation. A kernel that might fail for these reasons is therefore compiled as part
 * of the build. */
static enum compiler_status check_on_device(const struct executable *executable, struct bytes *log)
{
    struct device *backend = executable->device->backend;
    const struct module_description *module = executable->description;
    if (module->globals_size > backend->capabilities.max_allocation) {
        bytes_print(log,
                    "error: the program-scope variables take %" PRIu64
                    " bytes; the device's limit is %" PRIu64 "\n",
                    module->globals_size, backend->capabilities.max_allocation);
        return COMPILER_FAILED;
    }
    for (const struct kernel_description *kernel = module->kernels;
         kernel < module->kernels + module->kernel_count; kernel++) {
        uint64_t private_size = 0;
        uint64_t private_limit = backend->capabilities.private_memory_size;
        bool must_compile = kernel->has_assembly || kernel->needs_trial ||
                            (private_limit && kernel->private_size > private_limit);
        if (!required_group_fits(&backend->capabilities, kernel, log) ||
            !local_variables_fit(&backend->capabilities, kernel, log))
            return COMPILER_FAILED;
        if (must_compile &&
            backend->functions->kernel_limit(backend, executable->program, kernel, KERNEL_PRIVATE_SIZE,
                                             &private_size, log) != DEVICE_OK)
            return COMPILER_FAILED;
    }
    return COMPILER_OK;
}

static cl_int run_attempt(const struct builder *builder, cl_uint index)
{
    cl_context context = builder->program->context;
    struct program_build *result = &builder->attempts[index].result;
    enum compiler_status status = make_module(builder, index);
    if (status == COMPILER_OK && module_describe(result->module)->stage == MODULE_EXECUTABLE) {
        TRY(executable_create(context, result->device, result->module, &result->executable));
        status = check_on_device(result->executable, &result->log);
    }
    if (result->log.failed)
        return refuse_no_memory(context);
    if (status != COMPILER_OK)
        return refuse(context, error_for(builder, status), "%s", bytes_text(&result->log));
    return CL_SUCCESS;
}

/* Returns an earlier attempt for the same root device, or NULL. Sub-devices share the module that one source
 * or IL compiles to. */
static const struct attempt *find_equivalent_attempt(const struct builder *builder, cl_uint index)
{
    enum program_origin origin = builder->program->origin;
    const struct attempt *attempts = builder->attempts;
    for (cl_uint i = 0; i < index && (origin == PROGRAM_SOURCE || origin == PROGRAM_IL); i++)
        if (attempts[i].is_wanted && attempts[i].result.device->root == attempts[index].result.device->root)
            return &attempts[i];
    return NULL;
}

static cl_int build_for_device(const struct builder *builder, cl_uint index)
{
    struct program_build *result = &builder->attempts[index].result;
    const char *options = builder->request->options;
    bytes_append(&result->options, options, strlen(options));
    if (result->options.failed)
        return refuse_no_memory(builder->program->context);

    const struct attempt *equivalent = find_equivalent_attempt(builder, index);
    if (equivalent) {
        bytes_append(&result->log, bytes_text(&equivalent->result.log), equivalent->result.log.size);
        result->executable = object_ref_internal(equivalent->result.executable);
        result->module = equivalent->result.module;
        if (result->module)
            module_retain(result->module);
        return equivalent->status;
    }
    uint64_t started = clock_now();
    cl_int status = run_attempt(builder, index);
    trace_build("build program", device_capabilities(result->device)->name, started);
    return status;
}

/* ---- Publishing ---- */

/* Moves an attempt's result into the program, and what it replaces into the attempt, to be freed outside the
 * lock. A loaded binary survives a failed build. */
static void publish(cl_program program, struct program_build *build, struct attempt *attempt)
{
    WEFT_ASSERT(mutex_is_held(&program->lock) && build->status == CL_BUILD_IN_PROGRESS);
    struct program_build old = *build, *result = &attempt->result;
    build->status = attempt->status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    build->options = result->options;
    build->log = result->log;
    result->options = old.options;
    result->log = old.log;
    if (attempt->status == CL_SUCCESS) {
        build->module = result->module;
        build->executable = result->executable;
        result->module = old.module;
        result->executable = old.executable;
        return;
    }
    build->executable = NULL;
    result->executable = old.executable;
    if (program->origin != PROGRAM_BINARY) {
        build->module = NULL;
        result->module = old.module;
    }
}

static void discard_products(struct program_build *result)
{
    object_unref_internal(result->executable);
    if (result->module)
        module_release(result->module);
    result->executable = NULL;
    result->module = NULL;
}

static cl_int run_builder(const struct builder *builder)
{
    cl_program program = builder->program;
    TRY(choose_devices(builder));
    mutex_lock(&program->lock);
    const char *refusal = claim(builder);
    mutex_unlock(&program->lock);
    if (refusal)
        return refuse(program->context, CL_INVALID_OPERATION, "%s", refusal);

    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < program->device_count; i++) {
        struct attempt *attempt = &builder->attempts[i];
        if (attempt->is_wanted)
            attempt->status = build_for_device(builder, i);
        if (attempt->status != CL_SUCCESS)
            discard_products(&attempt->result);
        status = status ? status : attempt->status;
    }

    mutex_lock(&program->lock);
    for (cl_uint i = 0; i < program->device_count; i++)
        if (builder->attempts[i].is_wanted)
            publish(program, &program->builds[i], &builder->attempts[i]);
    mutex_unlock(&program->lock);
    return status;
}

static void free_attempt(struct attempt *attempt, cl_uint input_count)
{
    for (cl_uint i = 0; attempt->inputs && i < input_count && attempt->inputs[i]; i++)
        module_release(attempt->inputs[i]);
    free((void *)attempt->inputs);
    discard_products(&attempt->result);
    bytes_free(&attempt->result.options);
    bytes_free(&attempt->result.log);
}

cl_int program_build(cl_program program, const struct build_request *request)
{
    struct attempt *attempts = calloc(1, program->device_count * sizeof *attempts +
                                             program->constant_count * sizeof *program->constants);
    if (!attempts)
        return refuse_no_memory(program->context);

    struct builder builder = {program, request, attempts,
                              (struct compiler_constant *)(attempts + program->device_count)};
    cl_int status = run_builder(&builder);
    for (cl_uint i = 0; i < program->device_count; i++)
        free_attempt(&attempts[i], request->input_count);
    free(attempts);
    return status;
}
