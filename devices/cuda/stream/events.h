/* CUDA events: a pool of them, and their times on the host's clock. */
#pragma once

#include "devices/cuda/gpu.h"

/* Takes an event from the pool and records it on the stream. */
cu_result events_record(struct gpu *gpu, cu_stream stream, bool timed, cu_event *event);

/* Returns an event to the pool, whether or not it has been reached. Ignores NULL. */
void events_recycle(struct gpu *gpu, bool timed, cu_event event);

/* Waits for an untimed event and returns it to the pool, or, given NULL, waits for the whole stream. */
cu_result events_await(struct gpu *gpu, cu_stream stream, cu_event event);

/* Nanoseconds between two timed events that have been reached. */
cu_result events_interval(cu_event start, cu_event end, int64_t *nanoseconds);

/* When a timed event was reached, on the scale of clock_now. */
cu_result events_time(struct gpu *gpu, cu_event event, uint64_t *time);
