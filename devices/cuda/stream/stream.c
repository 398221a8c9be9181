/* Takes ops from the runtime and issues them to the driver, in order. stream.h has the states of an op. */
#include "devices/cuda/stream/stream.h"

#include "base/assert.h"
#include "base/thread.h"
#include "devices/common/region.h"
#include "devices/cuda/launch.h"
#include "devices/cuda/memory/staging.h"
#include "devices/cuda/stream/events.h"
#include "devices/cuda/stream/progress.h"
#include "devices/cuda/stream/recording.h"

#include <stdlib.h>

enum {
    MAX_UNFENCED =
        128, /* A fence follows at least every so many ops, so that a long queue retires as it runs. */
    PAUSE_NANOSECONDS = 10000, /* A longer gap between two ops is a pause. */
    /* A batch delays its first launch. After a pause or a flush the GPU may be idle, so the batches start at
     * this size, and then double. */
    FIRST_BATCH_SIZE = 4,
    /* A call that issues a launch and takes more nanoseconds than this may have been held up after the GPU
     * had the launch. */
    LONGEST_LAUNCH_CALL = 10000,
    LARGEST_BRIEF_COPY = 4 << 20,
};

static deferred_function issue_deferred;

/* CUDA's priorities run from 0, the lowest, down. It takes the nearest that the GPU has. */
static cu_result open_stream(struct device_stream *stream, enum stream_priority priority)
{
    CU_TRY(cu.allocate_pinned((void **)&stream->fence, sizeof *stream->fence, CU_HOST_PORTABLE_AND_MAPPED));
    *stream->fence = 0;
    cu_result result = cu.stream_create(&stream->handle, CU_STREAM_NON_BLOCKING, PRIORITY_LOW - priority);
    if (result)
        cu.free_pinned((void *)stream->fence);
    return result;
}

static enum device_status add_stream(struct gpu *gpu, enum stream_priority priority,
                                     struct device_stream **created)
{
    struct device_stream *stream = calloc(1, sizeof *stream);
    cu_result result = stream ? gpu_enter(gpu) : CU_NO_HOST_MEMORY;
    if (!result) {
        result = open_stream(stream, priority);
        gpu_leave();
    }
    if (result) {
        free(stream);
        return gpu_status(result);
    }
    stream->gpu = gpu;
    mutex_init(&stream->lock, LOCK_STREAM);
    deferred_init(&stream->deferred, &stream->lock, issue_deferred);
    list_init(&stream->pending);
    poller_add_stream(&gpu->poller, &stream->polled, priority);
    *created = stream;
    return DEVICE_OK;
}

enum device_status cuda_create_stream(struct device *device, enum stream_priority priority,
                                      struct device_stream **created)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked())
        return DEVICE_FAULT;
    if (!completion_thread_start(&gpu->poller.completion))
        return DEVICE_NO_HOST_MEMORY;
    struct polled_stream *reused = poller_reuse_stream(&gpu->poller, priority);
    if (!reused)
        return add_stream(gpu, priority, created);
    *created = stream_of(reused);
    return DEVICE_OK;
}

void cuda_destroy_stream(struct device *device, struct device_stream *stream)
{
    (void)device;
    poller_release_stream(&stream->polled);
}

/* ---- Pending and batched ops. The caller holds the stream's lock. ---- */

static struct submission *last_submission(struct list *ops)
{
    return list_is_empty(ops) ? NULL : submission_of(op_at(ops->previous));
}

/* Makes the GPU signal the end of the op. An event takes the place of the fence where the driver cannot
 * write one, as on some virtual GPUs. */
static cu_result signal_fence(struct device_stream *stream, struct submission *submission)
{
    struct gpu *gpu = stream->gpu;
    if (!gpu->lacks_stream_write) {
        submission->fence_value = ++stream->last_fence_value;
        cu_result result =
            cu.stream_write(stream->handle, (uint64_t)stream->fence, submission->fence_value, 0);
        submission->has_fence = !result;
        if (result != CU_NOT_SUPPORTED)
            return result;
        gpu->lacks_stream_write = true;
    }
    return events_record(gpu, stream->handle, true, &submission->end);
}

/* Gives the last pending op a fence if it needs one. This must be called before anything more is issued. */
static void fence_last_pending(struct device_stream *stream)
{
    struct submission *submission = last_submission(&stream->pending);
    if (!submission || submission_end_is_visible(submission) || submission->result ||
        (!submission->wants_fence && stream->unfenced_count < MAX_UNFENCED))
        return;
    submission->result = signal_fence(stream, submission);
    stream->checked_at = clock_now();
    stream->unfenced_count = 0;
}

static void make_pending(struct device_stream *stream, struct device_op *op, cu_result result)
{
    submission_of(op)->result = result;
    WEFT_ASSERT(mutex_is_held(&stream->lock));
    WEFT_ASSERT(list_is_empty(&stream->pending) ||
                last_submission(&stream->pending)->sequence < submission_of(op)->sequence);
    list_append(&stream->pending, &op->link);
    stream->unfenced_count++;
}

/* Makes the batched launches pending. If they are not issued as a graph, they are issued one by one. */
static void issue_batched(struct device_stream *stream)
{
    struct gpu *gpu = stream->gpu;
    unsigned count = stream->batched_count;
    if (!count)
        return;
    cu_result enter_result = gpu_enter(gpu);
    if (!enter_result)
        fence_last_pending(stream);
    bool is_issued =
        enter_result || batch_issue(gpu, stream->handle, &stream->graphs, stream->launches, count);
    for (unsigned i = 0; i < count; i++) {
        struct device_op *op = stream->batched[i];
        make_pending(stream, op,
                     is_issued
                         ? enter_result
                         : launch_issue(gpu, stream->handle, &op->launch, submission_of(op)->run.variant));
    }
    last_submission(&stream->pending)->wants_fence |= stream->batch_wants_fence;
    stream->batched_count = 0;
    stream->batch_wants_fence = false;
    if (!enter_result)
        gpu_leave();
}

static void end_run(struct device_stream *stream, bool is_pause)
{
    issue_batched(stream);
    predictor_end_run(&stream->predictor, is_pause);
}

static void end_run_after_pause(struct device_stream *stream)
{
    if (clock_now() - stream->submitted_at <= PAUSE_NANOSECONDS)
        return;
    end_run(stream, true);
    stream->batch_doublings = 0;
}

void stream_issue_stale_batch(struct device_stream *stream)
{
    if (stream->batched_count)
        end_run_after_pause(stream);
}

/* Returns false if the launch has to be issued by itself. An end that can be observed is reported with that
 * of the whole batch, so only brief launches may follow it there. */
static bool try_batch(struct device_stream *stream, struct device_op *op)
{
    WEFT_ASSERT(stream->batched_count < MAX_BATCH_SIZE && deferred_is_empty(&stream->deferred));
    const struct variant *variant = submission_of(op)->run.variant;
    if (predictor_starts_run(&stream->predictor, variant) ||
        (stream->batch_wants_fence && !launch_is_brief(&op->launch, variant)))
        issue_batched(stream);

    bool expects_more = predictor_add(&stream->predictor, variant);
    struct batched_launch *launch = &stream->launches[stream->batched_count];
    if (!(expects_more || stream->batched_count) ||
        !launch_describe(stream->gpu, &op->launch, variant, &launch->description))
        return false;
    launch->block_size = op->launch.kernel->block_size;
    stream->batched[stream->batched_count++] = op;
    stream->batch_wants_fence |= op->needs_completion_signal;

    bool is_full = stream->batched_count == (unsigned)FIRST_BATCH_SIZE << stream->batch_doublings;
    stream->batch_doublings += is_full && stream->batched_count < MAX_BATCH_SIZE;
    if (is_full || !expects_more)
        issue_batched(stream);
    return true;
}

/* ---- Ordering one stream after another ---- */

/* Makes the GPU hold later work of `second` until what has been issued to `first` is done. */
static cu_result record_and_wait(struct device_stream *first, struct device_stream *second)
{
    cu_event event = NULL;
    CU_TRY(events_record(first->gpu, first->handle, false, &event));
    second->has_new_wait = true;
    cu_result result = cu.stream_wait(second->handle, event, 0);
    events_recycle(first->gpu, false, event);
    return result;
}

/* Fails if `first` has deferred ops, which an event that is recorded now would not cover. */
static bool try_order_now(struct device_stream *first, struct device_stream *second)
{
    mutex_lock(&first->lock);
    end_run(first, false);
    bool has_issued_all = deferred_is_empty(&first->deferred);
    mutex_unlock(&first->lock);
    if (!has_issued_all || gpu_enter(first->gpu))
        return false;
    cu_result result = record_and_wait(first, second);
    gpu_leave();
    return result == CU_SUCCESS;
}

void cuda_order_streams(struct device *device, struct device_stream *first, struct device_stream *second)
{
    if (process_is_forked() || !first->polled.unfinished || try_order_now(first, second))
        return;
    mutex_lock(&second->lock);
    second->wait_stream = second->wait_stream && second->wait_stream != first ? second : first;
    second->wait_sequence = gpu_of(device)->next_sequence;
    mutex_unlock(&second->lock);
}

/* Blocks until the ops that the submission depends on are issued, and orders this stream after them. They
 * all have lower sequence numbers than the submission, so streams cannot wait for each other in a cycle. */
static cu_result wait_for_streams(struct device_stream *stream, const struct submission *submission)
{
    WEFT_ASSERT(submission->wait_sequence <= submission->sequence);
    FOR_EACH_STREAM (polled, &stream->gpu->poller) {
        struct device_stream *other = stream_of(polled);
        if (other == stream || (submission->wait_stream != stream && submission->wait_stream != other))
            continue;
        mutex_lock(&other->lock);
        while (!deferred_is_empty(&other->deferred) &&
               submission_of(op_at(other->deferred.ops.next))->sequence < submission->wait_sequence)
            mutex_wait(&other->lock, &other->deferred.changed);
        mutex_unlock(&other->lock);
        CU_TRY(record_and_wait(other, stream));
    }
    return CU_SUCCESS;
}

/* ---- Issuing ---- */

/* `is_idle` says that the stream has no unfinished op. The GPU then passes the start event at once. */
static cu_result issue(struct device_stream *stream, struct device_op *op, bool is_staged, bool is_idle)
{
    struct gpu *gpu = stream->gpu;
    struct submission *submission = submission_of(op);
    if ((op->timed || submission->run.meter) && !submission->start)
        CU_TRY(events_record(gpu, stream->handle, true, &submission->start));
    uint64_t idle_since = submission->start && is_idle && op->kind == OP_LAUNCH ? clock_now() : 0;
    CU_TRY(is_staged ? staging_run(gpu, stream->handle, op)
                     : recording_issue_op(gpu, stream->handle, op, submission->run.variant));
    if (idle_since)
        submission->idle_nanoseconds = MIN(clock_now() - idle_since, LONGEST_LAUNCH_CALL);
    submission->has_ended = is_staged && !submission->start;
    return submission->start ? events_record(gpu, stream->handle, true, &submission->end) : CU_SUCCESS;
}

/* Issues the first deferred op. The caller holds the stream's lock, which is released meanwhile. */
static void issue_deferred(struct deferred_ops *deferred, struct device_op *op)
{
    struct device_stream *stream = CONTAINER_OF(deferred, struct device_stream, deferred);
    WEFT_ASSERT(!stream->batched_count);
    const struct submission *submission = submission_of(op);
    cu_result result = gpu_enter(stream->gpu);
    if (!result) {
        fence_last_pending(stream);
        deferred_unlock(deferred);
        result = submission->wait_stream ? wait_for_streams(stream, submission) : CU_SUCCESS;
        if (!result)
            result = issue(stream, op, staging_is_needed(op), false);
        gpu_leave();
        deferred_relock(deferred);
    }
    list_remove(&op->link);
    make_pending(stream, op, result);
}

/* Whether a staged copy would end soon. Handing it to the staging thread then gains little, and costs much if
 * the application's threads keep all cores busy. Only the driver knows whether the stream waits for another.
 */
static bool is_brief_copy(struct device_stream *stream, struct device_op *op)
{
    return deferred_is_empty(&stream->deferred) && op->kind == OP_COPY &&
           region_bytes(op->copy.size) <= LARGEST_BRIEF_COPY && !submission_of(op)->wait_stream &&
           cu.stream_query(stream->handle) == CU_SUCCESS;
}

/* A copy starts when the op before it ends, if that is still running and no wait lies between them. Taking
 * that op's end event as the start saves the copy engine about a microsecond. */
static void share_previous_end(struct device_stream *stream, struct device_op *copy)
{
    struct submission *previous = last_submission(&stream->pending);
    if (atomic_exchange(&stream->has_new_wait, false) || !previous || !previous->start || previous->result ||
        cu.event_query(previous->end) != CU_NOT_READY)
        return;
    previous->shares_end = true;
    submission_of(copy)->start = previous->end;
}

/* Batches, defers or issues a new op. The caller holds the stream's lock. */
static void route(struct device_stream *stream, struct device_op *op, bool is_staged)
{
    bool must_defer = is_staged || submission_of(op)->wait_stream || !deferred_is_empty(&stream->deferred);
    end_run_after_pause(stream);
    if (must_defer || op->kind != OP_LAUNCH || op->timed || submission_of(op)->run.meter)
        end_run(stream, false);
    else if (try_batch(stream, op))
        return;
    issue_batched(stream);
    if (must_defer) {
        deferred_add(&stream->deferred, op, op->is_blocking || is_brief_copy(stream, op));
        return;
    }
    fence_last_pending(stream);
    if (op->timed && op->kind == OP_COPY)
        share_previous_end(stream, op);
    make_pending(stream, op, issue(stream, op, false, list_is_empty(&stream->pending)));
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
    struct variant_run run = op->kind == OP_LAUNCH ? launch_begin(&op->launch) : (struct variant_run){0};
    if (run.variant)
        op->launch.saved_name = run.variant->saved_name;

    mutex_lock(&stream->lock);
    *submission_of(op) = (struct submission){.sequence = gpu->next_sequence++,
                                             .wait_sequence = stream->wait_sequence,
                                             .wait_stream = stream->wait_stream,
                                             .run = run,
                                             .wants_fence = op->needs_completion_signal};
    stream->wait_stream = NULL;
    stream->polled.unfinished++;
    route(stream, op, is_staged);
    stream->submitted_at = clock_now();
    mutex_unlock(&stream->lock);
    gpu_leave();
    completion_note_submission(&gpu->poller.completion);
}

void stream_flush(struct device_stream *stream)
{
    mutex_lock(&stream->lock);
    end_run_after_pause(stream);
    end_run(stream, false);
    stream->batch_doublings = 0;
    bool has_issued_all = deferred_is_empty(&stream->deferred);
    struct submission *submission =
        last_submission(has_issued_all ? &stream->pending : &stream->deferred.ops);
    if (submission)
        submission->wants_fence = true;
    if (submission && has_issued_all && gpu_enter(stream->gpu) == CU_SUCCESS) {
        fence_last_pending(stream);
        gpu_leave();
    }
    mutex_unlock(&stream->lock);
}
