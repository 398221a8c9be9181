/* Maps and unmaps memory objects. A mapping points into the host's copy of the storage, so it has the
 * object's own pitches. */
#pragma once

#include "runtime/command/queue.h"

/* Enqueues the map as a command of `type`, and gives the host pointer of the first byte. */
cl_int mapping_open(cl_command_queue queue, cl_command_type type, struct memory_ref ref, struct extent extent,
                    cl_map_flags flags, struct event_list waits, bool blocking, cl_event *event,
                    void **pointer);

/* Enqueues the unmap of the mapping that starts at `pointer`. */
cl_int mapping_close(cl_command_queue queue, cl_mem memory, void *pointer, struct event_list waits,
                     cl_event *event);

cl_uint mapping_count(cl_mem memory);

/* Frees the mappings that the application left on an object that is being destroyed. */
void mapping_free_all(cl_mem memory);
