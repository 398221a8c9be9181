/* Finds which of a stream's ops have ended, by polling. The driver's own waits are of no use here: they
 * either spin, or take 50 microseconds to wake. */
#include "devices/cuda/stream/progress.h"

#include "base/mutex.h"
#include "base/thread.h"
#include "devices/cuda/stream/events.h"
#include "devices/cuda/stream/stream.h"

#include <stdio.h>

enum { FAULT_CHECK_PERIOD = 100000 }; /* in nanoseconds */

/* A waiting thread reads the fence this many times in a row, which takes a few microseconds, so that the
 * fence seldom changes while the thread is busy with the rest of a poll. */
enum { WAITER_SPINS = 4096 };

static void read_times(struct gpu *gpu, struct device_op *op)
{
    struct submission *submission = submission_of(op);
    int64_t duration = 0;
    if (!submission->result)
        submission->result = events_interval(submission->start, submission->end, &duration);
    int64_t idle = MIN((int64_t)submission->idle_nanoseconds, duration / 2);
    duration -= idle;
    if (!submission->result && op->timed) {
        submission->result = events_time(gpu, submission->start, &op->started);
        op->started += idle;
        op->ended = op->started + duration;
    }
    if (!submission->result && submission->run.meter)
        variants_report(&submission->run, op->launch.block, duration);
}

/* Reads the op's times, if it was timed, and recycles its events. */
static void release_events(struct gpu *gpu, struct device_op *op)
{
    struct submission *submission = submission_of(op);
    if (submission->start)
        read_times(gpu, op);
    events_recycle(gpu, true, submission->start);
    if (!submission->shares_end)
        events_recycle(gpu, true, submission->end);
}

/* The comparison is signed, so that fence values may wrap around. */
static bool has_passed(const struct device_stream *stream, uint32_t fence_value)
{
    return (int32_t)(*stream->fence - fence_value) >= 0;
}

static bool is_reached(const struct device_stream *stream, const struct submission *submission)
{
    return submission->has_ended || (submission->has_fence && has_passed(stream, submission->fence_value));
}

/* Returns CU_NOT_READY while the op runs. The GPU writes no fence after a fault, so the driver is also
 * asked from time to time. */
static cu_result query_end(struct device_stream *stream, const struct submission *submission)
{
    if (is_reached(stream, submission))
        return CU_SUCCESS;
    if (submission->has_fence && clock_now() - stream->checked_at < FAULT_CHECK_PERIOD) {
        stream->awaited_fence_value = submission->fence_value;
        return CU_NOT_READY;
    }
    cu_result result = submission->end ? cu.event_query(submission->end) : cu.stream_query(stream->handle);
    stream->checked_at = clock_now();
    return is_reached(stream, submission) ? CU_SUCCESS : result;
}

/* Finds the first pending op whose end is detectable, or else the last. If it has ended, this moves it and
 * all before it to `ended`. The caller holds the stream's lock. */
static void take_pending(struct device_stream *stream, cu_result enter_result, struct list *ended)
{
    struct list *last = stream->pending.next;
    if (last == &stream->pending)
        return;
    while (last != stream->pending.previous && !submission_end_is_visible(submission_of(op_at(last))))
        last = last->next;

    cu_result result = enter_result ? enter_result : query_end(stream, submission_of(op_at(last)));
    if (result == CU_NOT_READY)
        return;
    for (struct list *link = NULL; link != last;) {
        link = stream->pending.next;
        struct submission *submission = submission_of(op_at(link));
        submission->result = submission->result ? submission->result : result;
        list_remove(link);
        list_append(ended, link);
    }
}

static void finish(struct device_op *op)
{
    cu_result result = submission_of(op)->result;
    if (!result) {
        op->finish(op, DEVICE_OK, NULL);
        return;
    }
    char message[512];
    const char *suffix =
        gpu_status(result) == DEVICE_FAULT ? "; the GPU takes no more work from this process" : "";
    if (op->kind == OP_LAUNCH)
        snprintf(message, sizeof message, "the GPU failed at or before kernel %.200s: %s%s",
                 op->launch.kernel->name, driver_error_text(result), suffix);
    else
        snprintf(message, sizeof message, "the GPU failed: %s%s", driver_error_text(result), suffix);
    op->finish(op, gpu_status(result), message);
}

/* With `is_awaited` this first spins briefly on the fence value that the last poll did not find. */
static void take_ended(struct polled_stream *polled, bool is_awaited, struct list *ended)
{
    struct device_stream *stream = stream_of(polled);
    cu_result enter_result = gpu_enter(stream->gpu);
    for (unsigned spins = is_awaited ? WAITER_SPINS : 0;
         !enter_result && spins && !has_passed(stream, stream->awaited_fence_value); spins--)
        continue;
    /* When another thread is exiting, only the ops that a thread waits for are failed. */
    bool is_left_pending = enter_result && process_is_closing() && !is_awaited;
    if (!is_left_pending && mutex_try_lock(&stream->lock)) {
        stream_issue_stale_batch(stream);
        take_pending(stream, enter_result, ended);
        mutex_unlock(&stream->lock);
    }
    if (!enter_result) {
        LIST_FOR_EACH (link, ended)
            release_events(stream->gpu, op_at(link));
        gpu_leave();
    }
}

static void pause_wait(struct polled_stream *polled, uint64_t since)
{
    (void)polled;
    completion_pause(since);
}

void cuda_progress_init(struct gpu *gpu)
{
    static const struct poller_functions functions = {take_ended, finish, pause_wait};
    poller_init(&gpu->poller, &functions);
}

void cuda_flush(struct device *device, struct device_stream *stream)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked() || !stream->polled.unfinished)
        return;
    stream_flush(stream);
    completion_note_flush(&gpu->poller.completion);
}

void cuda_wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                       void *argument)
{
    if (process_is_forked())
        return;
    stream_flush(stream);
    poller_wait(&gpu_of(device)->poller, &stream->polled, is_done, argument);
}
