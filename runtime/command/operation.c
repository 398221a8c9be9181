/* Operations, and the coherence of the memory that they use. */
#include "runtime/command/operation.h"

#include "runtime/command/queue.h"
#include "runtime/core/block_cache.h"
#include "runtime/core/error.h"
#include "runtime/memory/storage.h"

#include <string.h>

static const struct operation_hooks no_hooks;

cl_int operation_create(cl_command_queue queue, uint32_t access_capacity, size_t payload_size,
                        struct operation **operation)
{
    size_t header_size =
        round_up(sizeof **operation + access_capacity * sizeof(struct access), BLOCK_CACHE_ALIGNMENT);
    struct operation *created = block_cache_take(header_size + payload_size);
    if (!created)
        return refuse_no_memory(queue->context);

    *created = (struct operation){
        .hooks = &no_hooks,
        .context = queue->context,
        .device = queue->device,
        .payload = (char *)created + header_size,
        .accesses = (struct access *)(created + 1),
        .size = header_size + payload_size,
        .users = 1,
    };
    *operation = created;
    return CL_SUCCESS;
}

static void unref_original(struct operation *operation)
{
    WEFT_ASSERT(operation->users > 0);
    /* The last user skips the atomic write, since no other thread can change the count. */
    if (atomic_load(&operation->users) != 1 && atomic_fetch_sub(&operation->users, 1) != 1)
        return;
    if (operation->hooks->destroy)
        operation->hooks->destroy(operation);
    for (uint32_t i = 0; i < operation->access_count; i++)
        object_unref_internal(operation->accesses[i].object);
    block_cache_give(operation, operation->size);
}

void operation_destroy(struct operation *operation)
{
    for (struct operation *next; operation; operation = next) {
        next = operation->next;
        struct operation *original = operation->original;
        if (original)
            block_cache_give(operation, operation->size);
        unref_original(original ? original : operation);
    }
}

static void add_access(struct operation *operation, struct access access)
{
    WEFT_ASSERT((void *)(operation->accesses + operation->access_count + 1) <= operation->payload);
    operation->accesses[operation->access_count++] = access;
}

cl_int operation_use(struct operation *operation, cl_mem memory, size_t offset, size_t size,
                     enum access_mode mode, struct memory_region *start)
{
    TRY(storage_memory(memory->storage, operation_memory_node(operation), operation->device, size,
                       &start->memory));
    start->offset = memory->origin + offset;
    if (mode & ACCESS_REPLACE && !memory->storage->has_writer)
        memory->storage->has_writer = true;
    if (memory->storage->is_single)
        mode = ACCESS_NONE;
    add_access(operation, (struct access){object_ref_internal(memory), offset, size, mode});
    return CL_SUCCESS;
}

void operation_ref_object(struct operation *operation, void *object)
{
    add_access(operation, (struct access){.object = object_ref_internal(object)});
}

struct operation *operation_duplicate(struct operation *original)
{
    struct operation *copy = block_cache_take(original->size);
    if (!copy)
        return NULL;

    size_t header_size = (char *)original->payload - (char *)original;
    *copy = (struct operation){
        .hooks = original->hooks,
        .context = original->context,
        .device = original->device,
        .op = original->op,
        .payload = memcpy((char *)copy + header_size, original->payload, original->size - header_size),
        .accesses = original->accesses,
        .access_count = original->access_count,
        .size = original->size,
        .original = original,
    };
    if (copy->op.kind == OP_LAUNCH)
        copy->op.launch.block =
            (struct launch_header *)((char *)copy + ((char *)original->op.launch.block - (char *)original));
    atomic_fetch_add(&original->users, 1);
    return copy;
}

bool operation_is_resident(const struct operation *operation)
{
    for (uint32_t i = 0; i < operation->access_count; i++) {
        struct access access = operation->accesses[i];
        cl_mem memory = access.object;
        if (access.mode & ACCESS_READ &&
            !storage_is_current(memory->storage, operation_memory_node(operation),
                                memory->origin + access.offset, access.size))
            return false;
    }
    return true;
}

typedef cl_int storage_operation(struct storage *storage, uint32_t memory_node, size_t offset, size_t size);

static cl_int for_each_access(const struct operation *operation, enum access_mode mode,
                              storage_operation *apply)
{
    for (uint32_t i = 0; i < operation->access_count; i++) {
        struct access access = operation->accesses[i];
        cl_mem memory = access.object;
        if (access.mode & mode)
            TRY(apply(memory->storage, operation_memory_node(operation), memory->origin + access.offset,
                      access.size));
    }
    return CL_SUCCESS;
}

cl_int operation_fetch(const struct operation *operation)
{
    return for_each_access(operation, ACCESS_READ, storage_fetch);
}

cl_int operation_mark_written(const struct operation *operation)
{
    return for_each_access(operation, ACCESS_REPLACE, storage_mark_written);
}
