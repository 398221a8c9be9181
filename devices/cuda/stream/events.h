/* CUDA events: reuses them through free lists, and converts their times to the host's clock. */
#pragma once

#include "devices/cuda/gpu.h"

/* Takes a free event, or creates one, and records it on the stream. */
cu_result events_record(struct gpu *gpu, cu_stream stream, bool timed, cu_event *event);

/* Makes an event free for reuse, whether or not the GPU has reached it. Ignores NULL. */
void events_recycle(struct gpu *gpu, bool timed, cu_event event);

/* Waits for an untimed event and recycles it. If `event` is NULL, it waits for the whole stream. */
cu_result events_await(struct gpu *gpu, cu_stream stream, cu_event event);

/* Nanoseconds between two timed events that have been reached. */
cu_result events_interval(cu_event start, cu_event end, int64_t *nanoseconds);

/* When a timed event was reached, on the scale of clock_now. */
cu_result events_time(struct gpu *gpu, cu_event event, uint64_t *time);
