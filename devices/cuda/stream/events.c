/* Reuses CUDA events, and converts their times to the host's clock. The driver gives only intervals
 * between events, so times are measured from an origin: an event whose host time is known. */
#include "devices/cuda/stream/events.h"

#include "base/thread.h"

/* An origin is replaced after a while, because intervals are floats and the two clocks drift apart. */
enum { ORIGIN_NANOSECONDS = 500000000, ORIGIN_SAMPLES = 3 };

/* The host learns within this many nanoseconds that the GPU has reached an event. */
enum { MOST_NOTICE_NANOSECONDS = 3000 };

cu_result events_record(struct gpu *gpu, cu_stream stream, bool timed, cu_event *event)
{
    struct event_free_list *free_list = &gpu->free_events[timed];
    mutex_lock(&gpu->events_lock);
    cu_event taken = free_list->count ? free_list->events[--free_list->count] : NULL;
    mutex_unlock(&gpu->events_lock);
    if (!taken)
        CU_TRY(cu.event_create(&taken, timed ? 0 : CU_EVENT_UNTIMED));

    cu_result result = cu.event_record(taken, stream);
    if (result)
        events_recycle(gpu, timed, taken);
    else
        *event = taken;
    return result;
}

void events_recycle(struct gpu *gpu, bool timed, cu_event event)
{
    if (!event)
        return;
    struct event_free_list *free_list = &gpu->free_events[timed];
    mutex_lock(&gpu->events_lock);
    bool has_room = free_list->count < MAX_FREE_EVENTS;
    if (has_room)
        free_list->events[free_list->count++] = event;
    mutex_unlock(&gpu->events_lock);
    if (!has_room)
        cu.event_destroy(event);
}

cu_result events_await(struct gpu *gpu, cu_stream stream, cu_event event)
{
    cu_result result = CU_NOT_READY;
    for (uint64_t since = clock_now(); result == CU_NOT_READY;) {
        completion_pause(since);
        result = process_is_closing() ? CU_DEINITIALIZED
                 : event              ? cu.event_query(event)
                                      : cu.stream_query(stream);
    }
    events_recycle(gpu, false, event);
    return result;
}

cu_result events_interval(cu_event start, cu_event end, int64_t *nanoseconds)
{
    float milliseconds = 0;
    CU_TRY(cu.event_interval(&milliseconds, start, end));
    *nanoseconds = (int64_t)((double)milliseconds * 1e6);
    return CU_SUCCESS;
}

/* Records a new origin. The timeline's stream is idle, so the GPU reaches an event about halfway through a
 * short wait for it, and near the end of a long one. The sample with the shortest wait is the most accurate.
 */
static cu_result move_origin(struct gpu *gpu)
{
    struct timeline *timeline = &gpu->timeline;
    if (!timeline->stream)
        CU_TRY(cu.stream_create(&timeline->stream, CU_STREAM_NON_BLOCKING, 0));
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < ORIGIN_SAMPLES; i++) {
        cu_event sample = NULL;
        CU_TRY(events_record(gpu, timeline->stream, true, &sample));
        uint64_t before = clock_now();
        cu_result result = cu.event_wait(sample);
        uint64_t after = clock_now();
        if (!result && after - before < shortest) {
            cu_event replaced = timeline->origin;
            shortest = after - before;
            timeline->origin = sample;
            timeline->origin_time = after - MIN(shortest / 2, MOST_NOTICE_NANOSECONDS);
            sample = replaced;
        }
        events_recycle(gpu, true, sample);
        CU_TRY(result);
    }
    return CU_SUCCESS;
}

cu_result events_time(struct gpu *gpu, cu_event event, uint64_t *time)
{
    struct timeline *timeline = &gpu->timeline;
    int64_t since_origin = 0;
    mutex_lock(&timeline->lock);
    bool is_stale = !timeline->origin || clock_now() - timeline->origin_time > ORIGIN_NANOSECONDS;
    cu_result result = is_stale ? move_origin(gpu) : CU_SUCCESS;
    if (!result)
        result = events_interval(timeline->origin, event, &since_origin);
    *time = timeline->origin_time + since_origin;
    mutex_unlock(&timeline->lock);
    return result;
}
