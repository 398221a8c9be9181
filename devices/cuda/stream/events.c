/* CUDA events: a pool of them, and their times on the host's clock. */
#include "devices/cuda/stream/events.h"

#include "base/thread.h"

/* Intervals come as floats, and the clocks drift apart, so an origin serves only for so long. */
enum { ORIGIN_NANOSECONDS = 500000000, ORIGIN_SAMPLES = 3 };

cu_result events_record(struct gpu *gpu, cu_stream stream, bool timed, cu_event *event)
{
    struct spare_events *spares = &gpu->spare_events[timed];
    mutex_lock(&gpu->lock);
    cu_event taken = spares->count ? spares->events[--spares->count] : NULL;
    mutex_unlock(&gpu->lock);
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
    struct spare_events *spares = &gpu->spare_events[timed];
    mutex_lock(&gpu->lock);
    bool has_room = spares->count < SPARE_EVENTS;
    if (has_room)
        spares->events[spares->count++] = event;
    mutex_unlock(&gpu->lock);
    if (!has_room)
        cu.event_destroy(event);
}

cu_result events_await(struct gpu *gpu, cu_stream stream, cu_event event)
{
    cu_result result = CU_NOT_READY;
    for (uint64_t since = clock_now(); result == CU_NOT_READY;) {
        gpu_pause(since);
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

/* The stream is idle, so the event is reached just before the wait for it ends. Keeps the quickest sample. */
static cu_result move_origin(struct gpu *gpu)
{
    struct timeline *timeline = &gpu->timeline;
    if (!timeline->stream)
        CU_TRY(cu.stream_create(&timeline->stream, CU_STREAM_NON_BLOCKING));
    uint64_t quickest = UINT64_MAX;
    for (int i = 0; i < ORIGIN_SAMPLES; i++) {
        cu_event sample = NULL;
        uint64_t before = clock_now();
        CU_TRY(events_record(gpu, timeline->stream, true, &sample));
        cu_result result = cu.event_wait(sample);
        uint64_t after = clock_now();
        if (!result && after - before < quickest) {
            cu_event replaced = timeline->origin;
            quickest = after - before;
            timeline->origin = sample;
            timeline->origin_time = after;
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
