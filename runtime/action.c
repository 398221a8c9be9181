/* Actions, and the coherence of the memory that they use. */
#include "runtime/action.h"

#include "runtime/pool.h"
#include "runtime/queue.h"
#include "runtime/report.h"
#include "runtime/storage.h"

#include <string.h>

static const struct action_hooks no_hooks;

cl_int action_create(cl_command_queue queue, uint32_t access_capacity, size_t payload_size,
                     struct action **action)
{
    size_t header_size = round_up(sizeof **action + access_capacity * sizeof(struct access), POOL_ALIGNMENT);
    struct action *created = pool_take(header_size + payload_size);
    if (!created)
        return refuse_no_memory(queue->context);

    *created = (struct action){
        .hooks = &no_hooks,
        .context = queue->context,
        .device = queue->device,
        .payload = (char *)created + header_size,
        .accesses = (struct access *)(created + 1),
        .size = header_size + payload_size,
        .users = 1,
    };
    *action = created;
    return CL_SUCCESS;
}

static void leave_original(struct action *action)
{
    /* The only user needs no atomic write. */
    if (atomic_load(&action->users) != 1 && atomic_fetch_sub(&action->users, 1) != 1)
        return;
    if (action->hooks->destroy)
        action->hooks->destroy(action);
    for (uint32_t i = 0; i < action->access_count; i++)
        object_drop(action->accesses[i].object);
    pool_give(action, action->size);
}

void action_destroy(struct action *action)
{
    for (struct action *next; action; action = next) {
        next = action->next;
        struct action *original = action->original;
        if (original)
            pool_give(action, action->size);
        leave_original(original ? original : action);
    }
}

cl_int action_use(struct action *action, cl_mem memory, size_t offset, size_t size, enum access_mode mode,
                  uint64_t *address)
{
    TRY(storage_address(memory->storage, action_domain(action), action->device, address));
    *address += memory->origin + offset;
    if (memory->storage->is_single)
        mode = ACCESS_NONE;
    action->accesses[action->access_count++] = (struct access){object_hold(memory), offset, size, mode};
    return CL_SUCCESS;
}

void action_hold(struct action *action, void *object)
{
    action->accesses[action->access_count++] = (struct access){.object = object_hold(object)};
}

struct action *action_duplicate(struct action *original)
{
    struct action *copy = pool_take(original->size);
    if (!copy)
        return NULL;

    size_t header_size = (char *)original->payload - (char *)original;
    *copy = (struct action){
        .hooks = original->hooks,
        .context = original->context,
        .device = original->device,
        .work = original->work,
        .payload = memcpy((char *)copy + header_size, original->payload, original->size - header_size),
        .accesses = original->accesses,
        .access_count = original->access_count,
        .size = original->size,
        .original = original,
    };
    if (copy->work.kind == WORK_LAUNCH)
        copy->work.launch.block =
            (struct launch_header *)((char *)copy + ((char *)original->work.launch.block - (char *)original));
    atomic_fetch_add(&original->users, 1);
    return copy;
}

bool action_has_its_bytes(const struct action *action)
{
    for (uint32_t i = 0; i < action->access_count; i++) {
        struct access access = action->accesses[i];
        cl_mem memory = access.object;
        if (access.mode & ACCESS_READ && !storage_is_current(memory->storage, action_domain(action),
                                                             memory->origin + access.offset, access.size))
            return false;
    }
    return true;
}

typedef cl_int storage_operation(struct storage *storage, uint32_t domain, size_t offset, size_t size);

static cl_int for_each_access(const struct action *action, enum access_mode mode,
                              storage_operation *operation)
{
    for (uint32_t i = 0; i < action->access_count; i++) {
        struct access access = action->accesses[i];
        cl_mem memory = access.object;
        if (access.mode & mode)
            TRY(operation(memory->storage, action_domain(action), memory->origin + access.offset,
                          access.size));
    }
    return CL_SUCCESS;
}

cl_int action_fetch(const struct action *action)
{
    return for_each_access(action, ACCESS_READ, storage_fetch);
}

cl_int action_mark_written(const struct action *action)
{
    return for_each_access(action, ACCESS_REPLACE, storage_mark_written);
}
