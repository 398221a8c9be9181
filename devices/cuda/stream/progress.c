/* Polls streams and finishes their work. A thread that waits polls its own stream; the watcher polls the
 * rest. The driver's own waits are no use here: they spin, or take 50 microseconds to wake. */
#include "devices/cuda/stream/progress.h"

#include "base/mutex.h"
#include "base/os.h"
#include "base/thread.h"
#include "devices/cuda/stream/events.h"
#include "devices/cuda/stream/stream.h"

#include <stdio.h>

enum {
    WATCHER_STACK_SIZE = 1 << 20,
    BRISK_PAUSE = 15000, /* nanoseconds, as are the next four */
    FAULT_CHECK_PERIOD = 100000,
    IDLE_PAUSE = 1000000,
    LINGERING = 200000000, /* how long the watcher idles with nothing to watch, as waking it is slow */
    TIMER_SLACK = 2000,
    HELPER_LOOKS =
        4096, /* a few microseconds, so that the news seldom comes while a helper does other things */
    PAUSE_DIVISOR = 32, /* news is late by this share of the time since it was asked for */
};

static void read_times(struct gpu *gpu, struct device_op *op)
{
    struct step *step = step_of(op);
    int64_t duration = 0;
    if (!step->result)
        step->result = events_interval(step->start, step->end, &duration);
    if (!step->result && op->timed) {
        step->result = events_time(gpu, step->start, &op->started);
        op->ended = op->started + duration;
    }
    if (!step->result && step->run.timing)
        variants_report(step->run.timing, op->launch.block, duration);
}

static void settle(struct gpu *gpu, struct device_op *op)
{
    struct step *step = step_of(op);
    if (step->start)
        read_times(gpu, op);
    events_recycle(gpu, true, step->start);
    events_recycle(gpu, true, step->end);
}

static bool has_passed(const struct device_stream *stream, uint32_t mark)
{
    return (int32_t)(*stream->reached - mark) >= 0;
}

static bool is_reached(const struct device_stream *stream, const struct step *step)
{
    return step->has_ended || (step->has_mark && has_passed(stream, step->mark));
}

/* After a fault no mark is written, and only the driver can tell. */
static cu_result ask_about(struct device_stream *stream, const struct step *step)
{
    if (is_reached(stream, step))
        return CU_SUCCESS;
    if (step->has_mark && clock_now() - stream->checked_at < FAULT_CHECK_PERIOD) {
        stream->next_mark = step->mark;
        return CU_NOT_READY;
    }
    cu_result result = step->end ? cu.event_query(step->end) : cu.stream_query(stream->handle);
    stream->checked_at = clock_now();
    return is_reached(stream, step) ? CU_SUCCESS : result;
}

/* Moves the pending work up to the first whose end can be seen, if that has ended. Called under the lock. */
static void take_ended(struct device_stream *stream, cu_result entry, struct list *ended)
{
    struct list *last = stream->pending.next;
    if (last == &stream->pending)
        return;
    while (last != stream->pending.previous && !step_end_is_visible(step_of(work_at(last))))
        last = last->next;

    cu_result result = entry ? entry : ask_about(stream, step_of(work_at(last)));
    if (result == CU_NOT_READY)
        return;
    for (struct list *link = NULL; link != last;) {
        link = stream->pending.next;
        struct step *step = step_of(work_at(link));
        step->result = step->result ? step->result : result;
        list_remove(link);
        list_append(ended, link);
    }
}

static void finish(struct device_op *op)
{
    cu_result result = step_of(op)->result;
    if (!result) {
        op->finish(op, DEVICE_OK, NULL);
        return;
    }
    char message[512];
    const char *consequence =
        gpu_status(result) == DEVICE_FAULT ? "; the GPU takes no more work from this process" : "";
    if (op->kind == OP_LAUNCH)
        snprintf(message, sizeof message, "the GPU failed at or before kernel %.200s: %s%s",
                 op->launch.kernel->name, driver_error_text(result), consequence);
    else
        snprintf(message, sizeof message, "the GPU failed: %s%s", driver_error_text(result), consequence);
    op->finish(op, gpu_status(result), message);
}

/* Returns whether any work had ended. A thread that waits for the stream first takes some quick looks at
 * the mark that was late last time. */
static bool reap(struct device_stream *stream, bool is_awaited)
{
    if (!stream->unfinished || atomic_exchange(&stream->is_reaping, true))
        return false;
    struct list ended = LIST_INITIALIZER(ended);
    cu_result entry = gpu_enter(stream->gpu);
    for (unsigned looks = is_awaited ? HELPER_LOOKS : 0;
         !entry && looks && !has_passed(stream, stream->next_mark); looks--)
        continue;
    /* An exit fails only the work that a thread waits for. */
    bool is_left_pending = entry && process_is_closing() && !is_awaited;
    if (!is_left_pending && mutex_try_lock(&stream->lock)) {
        stream_release_stale(stream);
        take_ended(stream, entry, &ended);
        mutex_unlock(&stream->lock);
    }
    if (!entry) {
        LIST_FOR_EACH (link, &ended)
            settle(stream->gpu, work_at(link));
        gpu_leave();
    }

    bool has_news = !list_is_empty(&ended);
    LIST_FOR_EACH (link, &ended) {
        finish(work_at(link));
        stream->unfinished--;
    }
    stream->is_reaping = false;
    return has_news;
}

/* ---- The watcher ---- */

static bool has_unfinished_work(const struct gpu *gpu)
{
    for (struct device_stream *stream = gpu->streams; stream; stream = stream->next)
        if (stream->unfinished)
            return true;
    return false;
}

static bool reap_unattended(const struct gpu *gpu)
{
    bool has_news = false;
    for (struct device_stream *stream = gpu->streams; stream; stream = stream->next)
        has_news |= !stream->helpers && reap(stream, false);
    return has_news;
}

/* The pace is stored before the last look at what would change it, and a rouser does the reverse. */
static void rest(struct gpu *gpu, uint64_t news_at)
{
    struct watcher *watcher = &gpu->watcher;
    uint64_t hurried_at = watcher->hurried_at, now = clock_now();
    uint64_t pause = MIN(BRISK_PAUSE + (now - hurried_at) / PAUSE_DIVISOR, IDLE_PAUSE);
    mutex_lock(&watcher->lock);
    watcher->pace = now - MAX(news_at, hurried_at) > LINGERING ? WATCHER_ASLEEP
                    : pause < 4 * BRISK_PAUSE                  ? WATCHER_HURRYING
                                                               : WATCHER_IDLING;
    if (watcher->pace == WATCHER_ASLEEP && !has_unfinished_work(gpu)) {
        mutex_wait(&watcher->lock, &watcher->wake);
    } else if (watcher->hurried_at == hurried_at) {
        watcher->pace = MAX(watcher->pace, WATCHER_IDLING);
        mutex_wait_until(&watcher->lock, &watcher->wake, now + pause);
    }
    mutex_unlock(&watcher->lock);
}

static void watch(void *argument)
{
    struct gpu *gpu = argument;
    os_set_timer_slack(TIMER_SLACK);
    for (uint64_t news_at = clock_now(); !process_is_closing();) {
        bool has_news = reap_unattended(gpu);
        if (has_news || has_unfinished_work(gpu))
            news_at = clock_now();
        if (!has_news)
            rest(gpu, news_at);
    }
}

bool progress_start_watcher(struct gpu *gpu)
{
    struct watcher *watcher = &gpu->watcher;
    mutex_lock(&watcher->lock);
    if (!watcher->is_started)
        watcher->is_started = thread_start("weft-watcher", WATCHER_STACK_SIZE, watch, gpu);
    bool is_started = watcher->is_started;
    mutex_unlock(&watcher->lock);
    return is_started;
}

void progress_rouse_watcher(struct gpu *gpu, enum watcher_pace pace)
{
    struct watcher *watcher = &gpu->watcher;
    if (watcher->pace >= (int)pace)
        return;
    mutex_lock(&watcher->lock);
    watcher->pace = MAX(watcher->pace, (int)pace);
    mutex_unlock(&watcher->lock);
    pthread_cond_signal(&watcher->wake);
}

void cuda_flush(struct device *device, struct device_stream *stream)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked() || !stream->unfinished)
        return;
    stream_observe_latest(stream);
    gpu->watcher.hurried_at = clock_now();
    progress_rouse_watcher(gpu, WATCHER_HURRYING);
}

/* ---- Waiting threads ---- */

/* Once the process is exiting there is no watcher, so the exiting thread looks after every stream. */
void cuda_help(struct device *device, struct device_stream *stream, bool (*is_done)(void *), void *argument)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked())
        return;
    stream_observe_latest(stream);
    stream->helpers++;
    for (uint64_t since = clock_now(); !is_done(argument);) {
        bool is_alone = process_is_exiting() && !process_is_closing();
        if (is_alone ? !has_unfinished_work(gpu) : !stream->unfinished)
            break;
        if (!reap(stream, true) && !(is_alone && reap_unattended(gpu)))
            gpu_pause(since);
    }
    stream->helpers--;
}
