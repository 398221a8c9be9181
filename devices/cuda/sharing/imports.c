/* Imports memory and semaphores through CUDA's interface for external resources. */
#include "devices/cuda/sharing/imports.h"

#include "devices/cuda/memory/textures.h"

#include <fcntl.h>
#include <unistd.h>

/* The driver takes a duplicate, since the application keeps its descriptor if the second step fails. */
static cu_result import_and_map(int descriptor, uint64_t size, struct device_memory *memory)
{
    struct cu_import import = {CU_OPAQUE_DESCRIPTOR, .descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0),
                               .size = size};
    if (import.descriptor < 0)
        return CU_INVALID_VALUE;
    cu_external_memory handle = NULL;
    cu_result result = cu.memory_import(&handle, &import);
    if (result) {
        close(import.descriptor);
        return result;
    }
    *memory = (struct device_memory){.handle = handle};
    result = cu.memory_map(&memory->address, handle, &(struct cu_imported_range){.size = size});
    if (result)
        cu.memory_destroy(handle);
    else
        close(descriptor);
    return result;
}

enum device_status cuda_import_memory(struct device *device, int descriptor, uint64_t size,
                                      struct device_memory *memory)
{
    cu_result result = gpu_enter(gpu_of(device));
    if (!result) {
        result = import_and_map(descriptor, size, memory);
        gpu_leave();
    }
    return gpu_status(result);
}

void cuda_free_imported_memory(struct device *device, uint64_t size, struct device_memory memory)
{
    if (gpu_enter(gpu_of(device)))
        return;
    textures_destroy_in(gpu_of(device), memory.address, size);
    cu.free(memory.address);
    cu.memory_destroy(memory.handle);
    gpu_leave();
}

enum device_status cuda_import_semaphore(struct device *device, int descriptor,
                                         struct device_semaphore *semaphore)
{
    cu_result result = gpu_enter(gpu_of(device));
    if (!result) {
        cu_semaphore handle = NULL;
        result =
            cu.semaphore_import(&handle, &(struct cu_import){CU_OPAQUE_DESCRIPTOR, .descriptor = descriptor});
        semaphore->handle = handle;
        gpu_leave();
    }
    return gpu_status(result);
}

void cuda_destroy_semaphore(struct device *device, struct device_semaphore *semaphore)
{
    if (gpu_enter(gpu_of(device)))
        return;
    cu.semaphore_destroy(semaphore->handle);
    gpu_leave();
}

static const struct cu_semaphore_use binary_use;

cu_result semaphore_issue_wait(cu_stream stream, struct device_semaphore *semaphore)
{
    return cu.semaphore_wait(&(cu_semaphore){semaphore->handle}, &binary_use, 1, stream);
}

cu_result semaphore_issue_signal(cu_stream stream, struct device_semaphore *semaphore)
{
    CU_TRY(cu.semaphore_signal(&(cu_semaphore){semaphore->handle}, &binary_use, 1, stream));
    semaphore->issued_signals++;
    return CU_SUCCESS;
}
