/* Has a device record a chain of operations as one op, a replay. A replay owns the chain that was recorded,
 * and its accesses are those of the whole chain. */
#include "runtime/command/replay.h"

#include <stdlib.h>
#include <string.h>

static struct operation **chain_of(const struct operation *replay)
{
    return (struct operation **)replay->payload;
}

static void destroy_replay(struct operation *replay)
{
    struct device *backend = replay->device->backend;
    if (replay->op.kind == OP_REPLAY)
        backend->functions->destroy_recording(backend, replay->op.recording);
    operation_destroy(*chain_of(replay));
}

static const struct operation_hooks replay_hooks = {.destroy = destroy_replay};

static int compare_ranges(const void *first, const void *second)
{
    return memcmp(first, second, offsetof(struct access, mode));
}

/* The chain already references its objects, so the replay lists only the ranges that may have to migrate,
 * each once. */
static void merge_accesses(struct operation *replay)
{
    struct access *list = replay->accesses;
    size_t count = 0;
    for (const struct operation *operation = *chain_of(replay); operation; operation = operation->next)
        for (uint32_t i = 0; i < operation->access_count; i++)
            if (operation->accesses[i].mode != ACCESS_NONE)
                list[count++] = operation->accesses[i];
    qsort(list, count, sizeof *list, compare_ranges);

    for (size_t i = 0; i < count; i++) {
        if (replay->access_count && !compare_ranges(&list[replay->access_count - 1], &list[i])) {
            list[replay->access_count - 1].mode |= list[i].mode;
        } else {
            object_ref_internal(list[i].object);
            list[replay->access_count++] = list[i];
        }
    }
}

static bool record_chain(struct operation *replay, size_t length)
{
    struct device_op **ops = (struct device_op **)malloc(length * sizeof *ops);
    if (!ops)
        return false;
    size_t count = 0;
    for (struct operation *operation = *chain_of(replay); operation; operation = operation->next)
        ops[count++] = &operation->op;

    struct device *backend = replay->device->backend;
    if (backend->functions->record(backend, ops, count, &replay->op.recording) == DEVICE_OK)
        replay->op.kind = OP_REPLAY;
    free((void *)ops);
    return replay->op.kind == OP_REPLAY;
}

struct operation *replay_create(cl_command_queue queue, struct operation *chain)
{
    size_t length = 0, access_count = 0;
    bool needs_host = false;
    for (const struct operation *operation = chain; operation; operation = operation->next) {
        length++;
        access_count += operation->access_count;
        needs_host |= operation->hooks->start || operation->hooks->complete;
    }

    struct operation *replay = NULL;
    /* A replay is timed as a whole, and `weft explain` needs the time of each kernel. */
    if (length < 2 || needs_host || settings()->explain ||
        operation_create(queue, access_count, sizeof chain, &replay) != CL_SUCCESS) {
        operation_destroy(chain);
        return NULL;
    }
    *chain_of(replay) = chain;
    replay->hooks = &replay_hooks;
    merge_accesses(replay);
    if (record_chain(replay, length))
        return replay;
    operation_destroy(replay);
    return NULL;
}
