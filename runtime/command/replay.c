/* A replay owns the chain that was recorded, and uses all that any step of it uses. */
#include "runtime/command/replay.h"

#include <stdlib.h>
#include <string.h>

static struct operation **steps_of(const struct operation *replay)
{
    return (struct operation **)replay->payload;
}

static void destroy_replay(struct operation *replay)
{
    struct device *backend = replay->device->backend;
    if (replay->op.kind == OP_REPLAY)
        backend->functions->destroy_recording(backend, replay->op.recording);
    operation_destroy(*steps_of(replay));
}

static const struct operation_hooks replay_hooks = {.destroy = destroy_replay};

static int compare_ranges(const void *first, const void *second)
{
    return memcmp(first, second, offsetof(struct access, mode));
}

/* The steps hold their objects already, so only the ranges that may have to move are listed, each once. */
static void merge_accesses(struct operation *replay)
{
    struct access *list = replay->accesses;
    size_t count = 0;
    for (const struct operation *step = *steps_of(replay); step; step = step->next)
        for (uint32_t i = 0; i < step->access_count; i++)
            if (step->accesses[i].mode != ACCESS_NONE)
                list[count++] = step->accesses[i];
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

static bool record_steps(struct operation *replay, size_t step_count)
{
    struct device_op **ops = (struct device_op **)malloc(step_count * sizeof *ops);
    if (!ops)
        return false;
    size_t count = 0;
    for (struct operation *step = *steps_of(replay); step; step = step->next)
        ops[count++] = &step->op;

    struct device *backend = replay->device->backend;
    if (backend->functions->record(backend, ops, count, &replay->op.recording) == DEVICE_OK)
        replay->op.kind = OP_REPLAY;
    free((void *)ops);
    return replay->op.kind == OP_REPLAY;
}

struct operation *replay_create(cl_command_queue queue, struct operation *steps)
{
    size_t step_count = 0, access_count = 0;
    bool needs_host = false;
    for (const struct operation *step = steps; step; step = step->next) {
        step_count++;
        access_count += step->access_count;
        needs_host |= step->hooks->start || step->hooks->complete;
    }

    struct operation *replay = NULL;
    if (step_count < 2 || needs_host ||
        operation_create(queue, access_count, sizeof steps, &replay) != CL_SUCCESS) {
        operation_destroy(steps);
        return NULL;
    }
    *steps_of(replay) = steps;
    replay->hooks = &replay_hooks;
    merge_accesses(replay);
    if (record_steps(replay, step_count))
        return replay;
    operation_destroy(replay);
    return NULL;
}
