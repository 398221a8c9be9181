/* A replay owns the chain that was recorded, and uses all that any step of it uses. */
#include "runtime/replay.h"

#include <stdlib.h>
#include <string.h>

static struct action **steps_of(const struct action *replay)
{
    return (struct action **)replay->payload;
}

static void destroy_replay(struct action *replay)
{
    struct device *backend = replay->device->backend;
    if (replay->work.kind == WORK_REPLAY)
        backend->operations->destroy_recording(backend, replay->work.recording);
    action_destroy(*steps_of(replay));
}

static const struct action_hooks replay_hooks = {.destroy = destroy_replay};

static int compare_ranges(const void *first, const void *second)
{
    return memcmp(first, second, offsetof(struct access, mode));
}

/* The steps hold their objects already, so only the ranges that may have to move are listed, each once. */
static void merge_accesses(struct action *replay)
{
    struct access *list = replay->accesses;
    size_t count = 0;
    for (const struct action *step = *steps_of(replay); step; step = step->next)
        for (uint32_t i = 0; i < step->access_count; i++)
            if (step->accesses[i].mode != ACCESS_NONE)
                list[count++] = step->accesses[i];
    qsort(list, count, sizeof *list, compare_ranges);

    for (size_t i = 0; i < count; i++) {
        if (replay->access_count && !compare_ranges(&list[replay->access_count - 1], &list[i])) {
            list[replay->access_count - 1].mode |= list[i].mode;
        } else {
            object_hold(list[i].object);
            list[replay->access_count++] = list[i];
        }
    }
}

static bool record_steps(struct action *replay, size_t step_count)
{
    struct work **works = (struct work **)malloc(step_count * sizeof *works);
    if (!works)
        return false;
    size_t count = 0;
    for (struct action *step = *steps_of(replay); step; step = step->next)
        works[count++] = &step->work;

    struct device *backend = replay->device->backend;
    if (backend->operations->record(backend, works, count, &replay->work.recording) == DEVICE_OK)
        replay->work.kind = WORK_REPLAY;
    free((void *)works);
    return replay->work.kind == WORK_REPLAY;
}

struct action *replay_create(cl_command_queue queue, struct action *steps)
{
    size_t step_count = 0, access_count = 0;
    bool needs_host = false;
    for (const struct action *step = steps; step; step = step->next) {
        step_count++;
        access_count += step->access_count;
        needs_host |= step->hooks->start || step->hooks->complete;
    }

    struct action *replay = NULL;
    if (step_count < 2 || needs_host ||
        action_create(queue, access_count, sizeof steps, &replay) != CL_SUCCESS) {
        action_destroy(steps);
        return NULL;
    }
    *steps_of(replay) = steps;
    replay->hooks = &replay_hooks;
    merge_accesses(replay);
    if (record_steps(replay, step_count))
        return replay;
    action_destroy(replay);
    return NULL;
}
