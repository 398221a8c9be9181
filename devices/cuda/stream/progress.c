/* Polls streams and retires their ops. A thread that waits polls its own stream, and the GPU's completion
 * thread polls the rest. The driver's own waits are of no use here: they either spin, or take 50
 * microseconds to wake. */
#include "devices/cuda/stream/progress.h"

#include "base/assert.h"
#include "base/mutex.h"
#include "base/os.h"
#include "base/thread.h"
#include "devices/cuda/stream/events.h"
#include "devices/cuda/stream/stream.h"

#include <stdio.h>

enum { COMPLETION_STACK_SIZE = 1 << 20 };

/* Times in nanoseconds. */
enum {
    MIN_PAUSE = 15000,
    MAX_PAUSE = 1000000,
    FAULT_CHECK_PERIOD = 100000,
    /* The completion thread polls this long without work, since waking it is slow. */
    IDLE_TIMEOUT = 200000000,
    TIMER_SLACK = 2000,
};

/* The completion thread's pause grows by this fraction of the time since the last flush. */
enum { PAUSE_DIVISOR = 32 };

/* A waiting thread reads the fence this many times in a row, which takes a few microseconds, so that the
 * fence seldom changes while the thread is busy with the rest of a poll. */
enum { WAITER_SPINS = 4096 };

static void read_times(struct gpu *gpu, struct device_op *op)
{
    struct submission *submission = submission_of(op);
    int64_t duration = 0;
    if (!submission->result)
        submission->result = events_interval(submission->start, submission->end, &duration);
    if (!submission->result && op->timed) {
        submission->result = events_time(gpu, submission->start, &op->started);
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
static void take_ended(struct device_stream *stream, cu_result enter_result, struct list *ended)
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

/* Finishes the stream's next ops that have ended, and returns whether there were any. With `is_awaited` it
 * first spins briefly on the fence value that the last poll did not find. */
static bool retire(struct device_stream *stream, bool is_awaited)
{
    if (!stream->unfinished || atomic_exchange(&stream->is_retiring, true))
        return false;
    struct list ended = LIST_INITIALIZER(ended);
    cu_result enter_result = gpu_enter(stream->gpu);
    for (unsigned spins = is_awaited ? WAITER_SPINS : 0;
         !enter_result && spins && !has_passed(stream, stream->awaited_fence_value); spins--)
        continue;
    /* When another thread is exiting, only the ops that a thread waits for are failed. */
    bool is_left_pending = enter_result && process_is_closing() && !is_awaited;
    if (!is_left_pending && mutex_try_lock(&stream->lock)) {
        stream_issue_stale_batch(stream);
        take_ended(stream, enter_result, &ended);
        mutex_unlock(&stream->lock);
    }
    if (!enter_result) {
        LIST_FOR_EACH (link, &ended)
            release_events(stream->gpu, op_at(link));
        gpu_leave();
    }

    bool has_retired = !list_is_empty(&ended);
    LIST_FOR_EACH (link, &ended) {
        finish(op_at(link));
        WEFT_ASSERT(stream->unfinished > 0 && stream->is_retiring);
        stream->unfinished--;
    }
    stream->is_retiring = false;
    return has_retired;
}

/* ---- The completion thread ---- */

static bool has_unfinished_work(const struct gpu *gpu)
{
    for (struct device_stream *stream = gpu->streams; stream; stream = stream->next)
        if (stream->unfinished)
            return true;
    return false;
}

/* Polls the streams that no waiting thread polls. */
static bool retire_unattended(const struct gpu *gpu)
{
    bool has_retired = false;
    for (struct device_stream *stream = gpu->streams; stream; stream = stream->next)
        if (!stream->waiter_count && retire(stream, false))
            has_retired = true;
    return has_retired;
}

/* Sleeps until the next poll is due. To avoid a lost wake-up, this thread stores `poll_rate` and then
 * looks for work; a submitter adds work and then reads `poll_rate`. */
static void sleep_between_polls(struct gpu *gpu, uint64_t active_at)
{
    struct completion_thread *completion = &gpu->completion;
    uint64_t flushed_at = completion->flushed_at, now = clock_now();
    uint64_t pause = MIN(MIN_PAUSE + (now - flushed_at) / PAUSE_DIVISOR, MAX_PAUSE);
    mutex_lock(&completion->lock);
    completion->poll_rate = now - MAX(active_at, flushed_at) > IDLE_TIMEOUT ? POLL_STOPPED
                            : pause < 4 * MIN_PAUSE                         ? POLL_FAST
                                                                            : POLL_SLOW;
    if (completion->poll_rate == POLL_STOPPED && !has_unfinished_work(gpu)) {
        mutex_wait(&completion->lock, &completion->wake);
    } else if (completion->flushed_at == flushed_at) {
        completion->poll_rate = MAX(completion->poll_rate, POLL_SLOW);
        mutex_wait_until(&completion->lock, &completion->wake, now + pause);
    }
    mutex_unlock(&completion->lock);
}

static void run_completion_thread(void *argument)
{
    struct gpu *gpu = argument;
    os_set_timer_slack(TIMER_SLACK);
    for (uint64_t active_at = clock_now(); !process_is_closing();) {
        bool has_retired = retire_unattended(gpu);
        if (has_retired || has_unfinished_work(gpu))
            active_at = clock_now();
        if (!has_retired)
            sleep_between_polls(gpu, active_at);
    }
}

bool completion_thread_start(struct gpu *gpu)
{
    struct completion_thread *completion = &gpu->completion;
    mutex_lock(&completion->lock);
    if (!completion->is_started)
        completion->is_started =
            thread_start("weft-completion", COMPLETION_STACK_SIZE, run_completion_thread, gpu);
    bool is_started = completion->is_started;
    mutex_unlock(&completion->lock);
    return is_started;
}

void completion_thread_wake(struct gpu *gpu, enum poll_rate poll_rate)
{
    struct completion_thread *completion = &gpu->completion;
    if (completion->poll_rate >= (int)poll_rate)
        return;
    mutex_lock(&completion->lock);
    completion->poll_rate = MAX(completion->poll_rate, (int)poll_rate);
    mutex_unlock(&completion->lock);
    pthread_cond_signal(&completion->wake);
}

static void poll_fast(struct gpu *gpu)
{
    gpu->completion.flushed_at = clock_now();
    completion_thread_wake(gpu, POLL_FAST);
}

void cuda_flush(struct device *device, struct device_stream *stream)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked() || !stream->unfinished)
        return;
    stream_flush(stream);
    poll_fast(gpu);
}

/* ---- Waiting threads ---- */

/* A command ends only after those that it waits for, so a waiter also polls the streams that nobody else
 * does. Once its own is idle it leaves them to the completion thread, unless the process's exit has stopped
 * that. */
void cuda_wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                       void *argument)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked())
        return;
    stream_flush(stream);
    stream->waiter_count++;
    for (uint64_t since = clock_now(); !is_done(argument);) {
        if (retire(stream, true) || retire_unattended(gpu))
            continue;
        bool polls_all_streams = process_is_exiting() && !process_is_closing();
        if (polls_all_streams ? !has_unfinished_work(gpu) : !stream->unfinished) {
            poll_fast(gpu);
            break;
        }
        gpu_pause(since);
    }
    WEFT_ASSERT(stream->waiter_count > 0);
    stream->waiter_count--;
}
