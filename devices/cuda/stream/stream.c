/* Takes work from the runtime and issues it to the driver, in order. */
#include "devices/cuda/stream/stream.h"

#include "base/thread.h"
#include "devices/cuda/launch.h"
#include "devices/cuda/memory/staging.h"
#include "devices/cuda/stream/events.h"
#include "devices/cuda/stream/progress.h"
#include "devices/cuda/stream/recording.h"

#include <stdlib.h>

enum { MOST_UNMARKED = 128, LEAST_STREAK = 32, STREAK_GAP_NANOSECONDS = 30000, CARRIER_STACK_SIZE = 1 << 20 };

static cu_result open_stream(struct device_stream *stream)
{
    CU_TRY(
        cu.allocate_pinned((void **)&stream->reached, sizeof *stream->reached, CU_HOST_PORTABLE_AND_MAPPED));
    *stream->reached = 0;
    cu_result result = cu.stream_create(&stream->handle, CU_STREAM_NON_BLOCKING);
    if (result)
        cu.free_pinned((void *)stream->reached);
    return result;
}

static enum device_status add_stream(struct gpu *gpu, struct device_stream **created)
{
    struct device_stream *stream = calloc(1, sizeof *stream);
    cu_result result = stream ? gpu_enter(gpu) : CU_NO_HOST_MEMORY;
    if (!result) {
        result = open_stream(stream);
        gpu_leave();
    }
    if (result) {
        free(stream);
        return gpu_status(result);
    }
    stream->gpu = gpu;
    stream->is_taken = true;
    mutex_init(&stream->lock, LOCK_STREAM);
    pthread_cond_init(&stream->changed, NULL);
    list_init(&stream->held);
    list_init(&stream->pending);
    stream->next = gpu->streams;
    while (!atomic_compare_exchange_weak(&gpu->streams, &stream->next, stream))
        continue;
    *created = stream;
    return DEVICE_OK;
}

enum device_status cuda_create_stream(struct device *device, struct device_stream **created)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked())
        return DEVICE_FAULT;
    if (!progress_start_watcher(gpu))
        return DEVICE_NO_HOST_MEMORY;
    for (struct device_stream *stream = gpu->streams; stream; stream = stream->next)
        if (!atomic_exchange(&stream->is_taken, true)) {
            *created = stream;
            return DEVICE_OK;
        }
    return add_stream(gpu, created);
}

void cuda_destroy_stream(struct device *device, struct device_stream *stream)
{
    (void)device;
    stream->is_taken = false;
}

/* ---- What is pending, and what is gathered. All under the lock. ---- */

static struct step *latest_step(struct list *ops)
{
    return list_is_empty(ops) ? NULL : step_of(work_at(ops->previous));
}

/* An event takes the place of the mark where the driver cannot write one, as on some virtual GPUs. */
static cu_result mark_end(struct device_stream *stream, struct step *step)
{
    struct gpu *gpu = stream->gpu;
    if (!gpu->lacks_stream_write) {
        step->mark = ++stream->last_mark;
        cu_result result = cu.stream_write(stream->handle, (uint64_t)stream->reached, step->mark, 0);
        step->has_mark = !result;
        if (result != CU_NOT_SUPPORTED)
            return result;
        gpu->lacks_stream_write = true;
    }
    return events_record(gpu, stream->handle, true, &step->end);
}

/* Called under the lock before anything more is issued. */
static void mark_end_of_pending(struct device_stream *stream)
{
    struct step *step = latest_step(&stream->pending);
    if (!step || step_end_is_visible(step) || step->result ||
        (!step->wants_end && stream->unmarked < MOST_UNMARKED))
        return;
    step->result = mark_end(stream, step);
    stream->checked_at = clock_now();
    stream->unmarked = 0;
}

static void make_pending(struct device_stream *stream, struct device_op *op, cu_result result)
{
    step_of(op)->result = result;
    list_append(&stream->pending, &op->link);
    stream->unmarked++;
}

static void release_gathered(struct device_stream *stream)
{
    struct gpu *gpu = stream->gpu;
    if (!stream->gathered_count)
        return;
    cu_result entry = gpu_enter(gpu);
    if (!entry)
        mark_end_of_pending(stream);
    bool is_issued = entry || (stream->gathered_count == BATCH_SIZE &&
                               !batch_issue(gpu, stream->handle, &stream->batch, stream->descriptions));
    for (unsigned i = 0; i < stream->gathered_count; i++) {
        struct device_op *op = stream->gathered[i];
        make_pending(stream, op,
                     is_issued ? entry
                               : launch_issue(gpu, stream->handle, &op->launch, step_of(op)->run.variant));
    }
    stream->gathered_count = 0;
    if (!entry)
        gpu_leave();
}

static bool gather(struct device_stream *stream, struct device_op *op)
{
    const struct variant_run *run = &step_of(op)->run;
    if (op->kind != OP_LAUNCH || op->needs_completion_signal || op->timed || run->timing)
        return false;
    bool is_quick = !stream->streak || clock_now() - stream->launched_at < STREAK_GAP_NANOSECONDS;
    stream->streak = is_quick ? stream->streak + 1 : 0;
    if (stream->streak < LEAST_STREAK || !launch_describe(stream->gpu, &op->launch, run->variant,
                                                          &stream->descriptions[stream->gathered_count]))
        return false;
    stream->gathered[stream->gathered_count++] = op;
    if (stream->gathered_count == BATCH_SIZE)
        release_gathered(stream);
    return true;
}

void stream_release_stale(struct device_stream *stream)
{
    if (stream->gathered_count && clock_now() - stream->launched_at > STREAK_GAP_NANOSECONDS)
        release_gathered(stream);
}

/* ---- One stream after another ---- */

static cu_result follow(struct device_stream *first, struct device_stream *second)
{
    cu_event event = NULL;
    CU_TRY(events_record(first->gpu, first->handle, false, &event));
    cu_result result = cu.stream_wait(second->handle, event, 0);
    events_recycle(first->gpu, false, event);
    return result;
}

static bool follow_at_once(struct device_stream *first, struct device_stream *second)
{
    mutex_lock(&first->lock);
    release_gathered(first);
    bool has_issued_all = list_is_empty(&first->held);
    mutex_unlock(&first->lock);
    if (!has_issued_all || gpu_enter(first->gpu))
        return false;
    cu_result result = follow(first, second);
    gpu_leave();
    return result == CU_SUCCESS;
}

void cuda_order_streams(struct device *device, struct device_stream *first, struct device_stream *second)
{
    if (process_is_forked() || !first->unfinished || follow_at_once(first, second))
        return;
    mutex_lock(&second->lock);
    second->leader = second->leader && second->leader != first ? second : first;
    second->leader_ticket = gpu_of(device)->tickets;
    mutex_unlock(&second->lock);
}

/* Waits only for lower tickets than the step's own, so streams cannot wait for each other in a circle. */
static cu_result follow_leaders(struct device_stream *stream, const struct step *step)
{
    for (struct device_stream *other = stream->gpu->streams; other; other = other->next) {
        if (other == stream || (step->leader != stream && step->leader != other))
            continue;
        mutex_lock(&other->lock);
        while (!list_is_empty(&other->held) &&
               step_of(work_at(other->held.next))->ticket < step->leader_ticket)
            mutex_wait(&other->lock, &other->changed);
        mutex_unlock(&other->lock);
        CU_TRY(follow(other, stream));
    }
    return CU_SUCCESS;
}

/* ---- Issuing ---- */

static cu_result issue(struct device_stream *stream, struct device_op *op, bool is_staged)
{
    struct gpu *gpu = stream->gpu;
    struct step *step = step_of(op);
    if (op->timed || step->run.timing)
        CU_TRY(events_record(gpu, stream->handle, true, &step->start));
    CU_TRY(is_staged ? staging_run(gpu, stream->handle, op)
                     : recording_issue_step(gpu, stream->handle, op, step->run.variant));
    step->has_ended = is_staged && !step->start;
    return step->start ? events_record(gpu, stream->handle, true, &step->end) : CU_SUCCESS;
}

/* Issues the first work that is held. The lock is let go meanwhile. */
static void carry_first(struct device_stream *stream)
{
    struct device_op *op = work_at(stream->held.next);
    const struct step *step = step_of(op);
    cu_result result = gpu_enter(stream->gpu);
    if (!result) {
        mark_end_of_pending(stream);
        stream->is_carrying = true;
        mutex_unlock(&stream->lock);
        result = step->leader ? follow_leaders(stream, step) : CU_SUCCESS;
        if (!result)
            result = issue(stream, op, staging_is_needed(op));
        gpu_leave();
        mutex_lock(&stream->lock);
        stream->is_carrying = false;
    }
    list_remove(&op->link);
    make_pending(stream, op, result);
}

static void run_carrier(void *argument)
{
    struct device_stream *stream = argument;
    mutex_lock(&stream->lock);
    for (;;) {
        while (list_is_empty(&stream->held) || stream->is_carrying)
            mutex_wait(&stream->lock, &stream->changed);
        carry_first(stream);
        pthread_cond_broadcast(&stream->changed);
    }
}

/* Without a carrier, which only a lack of memory can cause, the submitter does its job. */
static void hold(struct device_stream *stream, struct device_op *op)
{
    bool is_first = list_is_empty(&stream->held);
    list_append(&stream->held, &op->link);
    if (is_first && op->is_blocking)
        carry_first(stream);
    if (!stream->has_carrier && !list_is_empty(&stream->held))
        stream->has_carrier = thread_start("weft-carrier", CARRIER_STACK_SIZE, run_carrier, stream);
    while (!stream->has_carrier && !stream->is_carrying && !list_is_empty(&stream->held))
        carry_first(stream);
    if (is_first || !stream->has_carrier)
        pthread_cond_broadcast(&stream->changed);
}

static void admit(struct device_stream *stream, struct device_op *op, bool is_staged)
{
    bool is_held = is_staged || step_of(op)->leader || !list_is_empty(&stream->held);
    if (!is_held && gather(stream, op))
        return;
    release_gathered(stream);
    if (is_held) {
        hold(stream, op);
        return;
    }
    mark_end_of_pending(stream);
    make_pending(stream, op, issue(stream, op, false));
}

void cuda_submit(struct device *device, struct device_op *op)
{
    struct gpu *gpu = gpu_of(device);
    struct device_stream *stream = op->stream;
    cu_result result = gpu_enter(gpu);
    if (result) {
        op->finish(op, gpu_status(result), driver_error_text(result));
        return;
    }
    bool is_staged = staging_is_needed(op);
    struct variant_run run = op->kind == OP_LAUNCH ? launch_begin(gpu, &op->launch) : (struct variant_run){0};

    mutex_lock(&stream->lock);
    *step_of(op) = (struct step){gpu->tickets++, stream->leader_ticket, stream->leader, .run = run,
                                 .wants_end = op->needs_completion_signal};
    stream->leader = NULL;
    stream->unfinished++;
    admit(stream, op, is_staged);
    stream->launched_at = clock_now();
    mutex_unlock(&stream->lock);
    gpu_leave();
    progress_rouse_watcher(gpu, WATCHER_IDLING);
}

void stream_observe_latest(struct device_stream *stream)
{
    mutex_lock(&stream->lock);
    release_gathered(stream);
    stream->streak = 0;
    bool has_issued_all = list_is_empty(&stream->held);
    struct step *step = latest_step(has_issued_all ? &stream->pending : &stream->held);
    if (step)
        step->wants_end = true;
    if (step && has_issued_all && gpu_enter(stream->gpu) == CU_SUCCESS) {
        mark_end_of_pending(stream);
        gpu_leave();
    }
    mutex_unlock(&stream->lock);
}
