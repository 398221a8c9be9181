/* The mock's imports. Memory is a file that can be mapped, and a semaphore is an eventfd that does not block.
 */
#include "mock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct cu_external_memory {
    void *bytes;
    size_t size;
};

struct cu_semaphore {
    int descriptor;
};

/* Through these, a test counts the imports that exist, and the signals that have been issued. */
atomic_size_t mock_import_count, mock_signal_count;

cu_result cuImportExternalMemory(cu_external_memory *memory, const struct cu_import *import)
{
    CU_TRY(context_state());
    struct stat file;
    if (fstat(import->descriptor, &file) || (uint64_t)file.st_size < import->size)
        return CU_INVALID_VALUE;
    *memory = malloc(sizeof **memory);
    **memory = (struct cu_external_memory){
        mmap(NULL, import->size, PROT_READ | PROT_WRITE, MAP_SHARED, import->descriptor, 0), import->size};
    close(import->descriptor);
    mock_import_count++;
    return CU_SUCCESS;
}

cu_result cuExternalMemoryGetMappedBuffer(uint64_t *address, cu_external_memory memory,
                                          const struct cu_imported_range *range)
{
    *address = add_foreign_block(memory->bytes, range->size);
    return context_state();
}

cu_result cuDestroyExternalMemory(cu_external_memory memory)
{
    require(!is_known_memory((uint64_t)memory->bytes | DEVICE_BIT), "imported memory is still mapped");
    munmap(memory->bytes, memory->size);
    free(memory);
    mock_import_count--;
    return context_state();
}

cu_result cuImportExternalSemaphore(cu_semaphore *semaphore, const struct cu_import *import)
{
    CU_TRY(context_state());
    if (eventfd_write(import->descriptor, 0))
        return CU_INVALID_VALUE;
    *semaphore = malloc(sizeof **semaphore);
    (*semaphore)->descriptor = import->descriptor;
    mock_import_count++;
    return CU_SUCCESS;
}

cu_result cuDestroyExternalSemaphore(cu_semaphore semaphore)
{
    close(semaphore->descriptor);
    free(semaphore);
    mock_import_count--;
    return context_state();
}

static void take_signal(uint32_t descriptor)
{
    eventfd_t value = 0;
    require(!eventfd_read((int)descriptor, &value), "a wait comes before its signal");
}

static void give_signal(uint32_t descriptor)
{
    eventfd_write((int)descriptor, 1);
}

cu_result cuWaitExternalSemaphoresAsync(const cu_semaphore *semaphores, const struct cu_semaphore_use *uses,
                                        unsigned count, cu_stream stream)
{
    return enqueue_call(stream, take_signal, semaphores[0]->descriptor);
}

cu_result cuSignalExternalSemaphoresAsync(const cu_semaphore *semaphores, const struct cu_semaphore_use *uses,
                                          unsigned count, cu_stream stream)
{
    mock_signal_count++;
    return enqueue_call(stream, give_signal, semaphores[0]->descriptor);
}
