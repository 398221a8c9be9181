/* Finds out what work has ended, and tells the runtime. */
#pragma once

#include "devices/cuda/gpu.h"

enum watcher_pace { WATCHER_ASLEEP, WATCHER_IDLING, WATCHER_HURRYING };

/* Does nothing if it has started already. */
bool progress_start_watcher(struct gpu *gpu);

/* Brings the watcher to at least this pace. */
void progress_rouse_watcher(struct gpu *gpu, enum watcher_pace pace);

void cuda_flush(struct device *device, struct device_stream *stream);
void cuda_help(struct device *device, struct device_stream *stream, bool (*is_done)(void *), void *argument);
