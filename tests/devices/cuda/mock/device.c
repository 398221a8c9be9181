/* The mock's devices, memory and modules. */
#include "mock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { MEMORY_SIZE = 1 << 30, CONTEXT_SIZE = 16 << 20, MOST_BLOCKS = 1 << 16, NO_SUCH_COMMAND = 127 };
enum { ALIGNMENT = 256, PITCH_ALIGNMENT = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t address, size;
    unsigned texture_count;
    bool is_foreign;
} blocks[MOST_BLOCKS];
static size_t block_count, used_size = CONTEXT_SIZE;

void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "mock driver: %s\n", complaint);
    abort();
}

int setting(const char *name, int fallback)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

/* ---- Devices ---- */

cu_result cuDriverGetVersion(int *version)
{
    *version = setting("MOCK_RELEASE", 13000);
    return CU_SUCCESS;
}
cu_result cuDeviceGetCount(int *count)
{
    *count = setting("MOCK_GPUS", 1);
    return CU_SUCCESS;
}
cu_result cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return CU_SUCCESS;
}
cu_result cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "Mock %d", device);
    return CU_SUCCESS;
}
cu_result cuDeviceGetUuid_v2(uint8_t *uuid, int device)
{
    memset(uuid, device + 1, 16);
    return CU_SUCCESS;
}
cu_result cuDeviceTotalMem_v2(size_t *size, int device)
{
    *size = MEMORY_SIZE;
    return CU_SUCCESS;
}

cu_result cuGetErrorString(cu_result result, const char **text)
{
    *text = result == CU_ILLEGAL_ADDRESS ? "an illegal memory access was encountered" : "an error";
    return CU_SUCCESS;
}

cu_result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    static const int values[] = {
        [CU_DEVICE_MAX_GRID_X] = INT32_MAX,
        65535,
        65535,
        [CU_DEVICE_MAX_PITCH] = INT32_MAX,
        [CU_DEVICE_BLOCK_REGISTERS] = 65536,
        [CU_DEVICE_CLOCK_KHZ] = 1000000,
        [CU_DEVICE_TEXTURE_ALIGNMENT] = ALIGNMENT,
        [CU_DEVICE_MULTIPROCESSORS] = 1,
        [CU_DEVICE_L2_SIZE] = 1 << 20,
        [CU_DEVICE_MULTIPROCESSOR_THREADS] = 2048,
        [CU_DEVICE_COPY_ENGINES] = 2,
        [CU_DEVICE_TEXTURE_PITCH_ALIGNMENT] = PITCH_ALIGNMENT,
        [CU_DEVICE_MAX_TEXTURE_WIDTH] = 131072,
        [CU_DEVICE_MAX_TEXTURE_HEIGHT] = 65000,
        [CU_DEVICE_MAX_TEXTURE_PITCH] = 2097120,
        [CU_DEVICE_MAX_BLOCK_SHARED] = 227 << 10,
    };
    int capability = setting("MOCK_CAPABILITY", 90);
    *value = attribute == CU_DEVICE_MAJOR                       ? capability / 10
             : attribute == CU_DEVICE_CONCURRENT_MANAGED_ACCESS ? setting("MOCK_CONCURRENT_MANAGED", 1)
             : attribute == CU_DEVICE_MINOR                     ? capability % 10
                                                                : values[attribute];
    return CU_SUCCESS;
}

/* ---- Memory ---- */

/* Through these, a test limits pinning, and counts the bytes that have been pinned and prefetched. */
atomic_size_t mock_largest_pinnable_size = SIZE_MAX;
atomic_size_t mock_device_allocations, mock_pinned_size, mock_size_prefetched_to_gpu,
    mock_size_prefetched_to_host;

static cu_result allocate(uint64_t *address, size_t size, uint64_t tag)
{
    CU_TRY(context_state());
    pthread_mutex_lock(&lock);
    void *memory = used_size + size <= MEMORY_SIZE && block_count < MOST_BLOCKS
                       ? aligned_alloc(ALIGNMENT, round_up(size, ALIGNMENT))
                       : NULL;
    if (memory) {
        *address = blocks[block_count].address = (uint64_t)memory | tag;
        used_size += blocks[block_count++].size = size;
    }
    pthread_mutex_unlock(&lock);
    return memory ? CU_SUCCESS : CU_OUT_OF_MEMORY;
}

uint64_t add_foreign_block(void *memory, size_t size)
{
    pthread_mutex_lock(&lock);
    uint64_t address = blocks[block_count].address = (uint64_t)memory | DEVICE_BIT;
    blocks[block_count].is_foreign = true;
    used_size += blocks[block_count++].size = size;
    pthread_mutex_unlock(&lock);
    return address;
}

/* Returns the index of the block that holds `address`, or block_count if there is none. The caller holds the
 * lock. */
static size_t find_block(uint64_t address)
{
    size_t index = 0;
    while (index < block_count && address - blocks[index].address >= blocks[index].size)
        index++;
    return index;
}

bool is_known_memory(uint64_t address)
{
    pthread_mutex_lock(&lock);
    bool is_known = find_block(address) < block_count;
    pthread_mutex_unlock(&lock);
    return is_known;
}

cu_result cuMemFree_v2(uint64_t address)
{
    CU_TRY(context_state());
    pthread_mutex_lock(&lock);
    size_t index = find_block(address);
    require(index < block_count && blocks[index].address == address, "what is freed was not allocated");
    require(!blocks[index].texture_count, "what is freed still has a texture");
    used_size -= blocks[index].size;
    if (!blocks[index].is_foreign)
        free((void *)(address & ~DEVICE_BIT));
    blocks[index] = blocks[--block_count];
    memset(&blocks[block_count], 0, sizeof *blocks);
    pthread_mutex_unlock(&lock);
    return CU_SUCCESS;
}

cu_result cuMemAlloc_v2(uint64_t *address, size_t size)
{
    mock_device_allocations++;
    return allocate(address, size, DEVICE_BIT);
}
cu_result cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    if (size > mock_largest_pinnable_size)
        return CU_OUT_OF_MEMORY;
    mock_pinned_size += size;
    return allocate((uint64_t *)pointer, size, 0);
}
cu_result cuMemFreeHost(void *pointer)
{
    return cuMemFree_v2((uint64_t)pointer);
}

cu_result cuMemAllocManaged(uint64_t *address, size_t size, unsigned flags)
{
    require(setting("MOCK_CONCURRENT_MANAGED", 1), "the host cannot use this managed memory beside a kernel");
    cu_result result = allocate(address, size, 0);
    require(result != CU_OUT_OF_MEMORY, "more managed memory is asked for than is free");
    return result;
}

cu_result cuMemPrefetchAsync(uint64_t address, size_t size, int device, cu_stream stream)
{
    require(size && is_known_memory(address) && is_known_memory(address + size - 1),
            "what is prefetched was not allocated");
    *(device == CU_DEVICE_HOST ? &mock_size_prefetched_to_host : &mock_size_prefetched_to_gpu) += size;
    return context_state();
}

cu_result cuMemGetInfo_v2(size_t *left, size_t *total)
{
    pthread_mutex_lock(&lock);
    *left = MEMORY_SIZE - used_size;
    pthread_mutex_unlock(&lock);
    *total = MEMORY_SIZE;
    return context_state();
}

cu_result cuPointerGetAttributes(unsigned count, int *attributes, void **values, uint64_t address)
{
    *(unsigned *)values[0] = is_known_memory(address);
    return CU_SUCCESS;
}

/* Through this, a test counts the textures that have been made. */
atomic_size_t mock_texture_count;

/* A texture's handle is its address. */
static cu_result count_texture(uint64_t address, int change)
{
    pthread_mutex_lock(&lock);
    size_t index = find_block(address);
    require(index < block_count, "a texture is not in allocated memory");
    blocks[index].texture_count += change;
    pthread_mutex_unlock(&lock);
    return context_state();
}

cu_result cuTexObjectCreate(uint64_t *texture, const struct cu_resource *resource,
                            const struct cu_sampling *sampling, const void *view)
{
    require(resource->address % ALIGNMENT == 0 && resource->pitch % PITCH_ALIGNMENT == 0,
            "a texture is misaligned");
    mock_texture_count++;
    *texture = resource->address;
    return count_texture(*texture, 1);
}

cu_result cuTexObjectDestroy(uint64_t texture)
{
    return count_texture(texture, -1);
}

/* ---- Modules ---- */

/* The mock's cubin is one byte, which says whether the kernel traps. */

struct cu_linker {
    struct cu_function kernel;
    char *log;
    size_t log_size;
};

cu_result cuLinkCreate_v2(unsigned count, int *options, void **values, cu_linker *linker)
{
    CU_TRY(context_state());
    require(options[0] == CU_JIT_ERROR_LOG && options[1] == CU_JIT_ERROR_LOG_SIZE, "there is no log");
    *linker = malloc(sizeof **linker);
    **linker = (struct cu_linker){.log = values[0], .log_size = (size_t)values[1]};
    return CU_SUCCESS;
}

/* Through these, a test counts the uses of the linker, makes them wait, and makes them fail. */
atomic_int mock_link_count;
int mock_registers = 32; /* of every kernel */
atomic_bool mock_linker_waits, mock_linker_fails;

cu_result cuLinkAddData_v2(cu_linker linker, int kind, const void *data, size_t size, const char *name,
                           unsigned count, int *options, void **values)
{
    mock_link_count++;
    if (mock_linker_fails)
        return CU_INVALID_PTX;
    assembler_begin();
    while (mock_linker_waits)
        usleep(1000);
    FILE *ptx = tmpfile();
    char command[256];
    linker->kernel.traps = strstr(data, "trap;");
    fputs(data, ptx);
    fflush(ptx);
    snprintf(command, sizeof command, "ptxas -O0 -arch sm_%d -o /dev/null /dev/fd/%d 2>&1",
             setting("MOCK_CAPABILITY", 90), fileno(ptx));
    FILE *complaints = popen(command, "re");
    linker->log[fread(linker->log, 1, linker->log_size, complaints)] = 0;
    int status = pclose(complaints);
    fclose(ptx);
    assembler_end();
    return status && WEXITSTATUS(status) != NO_SUCH_COMMAND ? CU_INVALID_PTX : CU_SUCCESS;
}

cu_result cuLinkComplete(cu_linker linker, void **cubin, size_t *size)
{
    *cubin = &linker->kernel;
    *size = sizeof linker->kernel;
    return CU_SUCCESS;
}
cu_result cuLinkDestroy(cu_linker linker)
{
    free(linker);
    return CU_SUCCESS;
}

static cu_function make_function(bool traps)
{
    cu_function function = malloc(sizeof *function);
    function->traps = traps;
    return function;
}

/* The real driver would assemble PTX here with the context locked, so the mock takes only its linker's
 * output, which is one byte: 1 for a kernel that traps, and 0 for any other. */
cu_result cuModuleLoadData(cu_module *module, const void *image)
{
    CU_TRY(context_state());
    if (*(const char *)image > 1)
        abort();
    *module = (cu_module)make_function(*(const char *)image);
    return CU_SUCCESS;
}

cu_result cuLibraryLoadData(cu_library *library, const void *image, int *jit_options, void **jit_values,
                            unsigned jit_count, int *options, void **values, unsigned count)
{
    CU_TRY(context_state());
    assembler_begin();
    usleep(setting("MOCK_LOAD_MS", 0) * 1000);
    assembler_end();
    *library = (cu_library)make_function(strstr(image, "trap;"));
    return CU_SUCCESS;
}

cu_result cuLibraryUnload(cu_library library)
{
    free(library);
    return context_state();
}

cu_result cuLibraryGetKernel(cu_kernel *kernel, cu_library library, const char *name)
{
    *kernel = (cu_kernel)library;
    return context_state();
}

cu_result cuKernelGetFunction(cu_function *function, cu_kernel kernel)
{
    *function = (cu_function)kernel;
    return context_state();
}

cu_result cuModuleUnload(cu_module module)
{
    free(module);
    return context_state();
}
cu_result cuModuleGetFunction(cu_function *function, cu_module module, const char *name)
{
    *function = (cu_function)module;
    return context_state();
}
cu_result cuFuncGetAttribute(int *value, int attribute, cu_function function)
{
    *value = attribute == CU_FUNCTION_MAX_THREADS ? 1024
             : attribute == CU_FUNCTION_REGISTERS ? mock_registers
                                                  : 0;
    return context_state();
}
cu_result cuFuncSetAttribute(cu_function function, int attribute, int value)
{
    return context_state();
}
cu_result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count, cu_function function, int threads,
                                                      size_t dynamic_shared)
{
    *count = 2048 / threads;
    return context_state();
}
