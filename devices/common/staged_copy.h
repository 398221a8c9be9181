/* Copies between a device and host memory that its copy engine cannot reach. The bytes pass through a ring of
 * slots in a staging buffer, a chunk at a time: the host fills or empties one slot while the engine works on
 * the others. */
#pragma once

#include "devices/device.h"

enum { STAGING_SLOTS = 4 };

/* A back end's copy engine, which the back end embeds in a structure of its own. Both functions return false
 * on failure. */
struct copy_engine {
    /* Starts a copy between the device and a slot. `is_last` says that no chunk follows. */
    bool (*start)(struct copy_engine *engine, unsigned slot, const struct copy_op *copy, bool is_last);

    /* Returns once the engine has finished with the slot. It follows every `start`, even one that failed. */
    bool (*wait)(struct copy_engine *engine, unsigned slot);
};

/* Returns the size of the staging buffer for this copy. There are only a few sizes, so buffers are easy to
 * reuse. */
uint64_t staged_copy_buffer_size(const struct copy_op *copy);

/* Runs the copy to its end, through `buffer`, which is MEMORY_HOST. The copy is not empty, and exactly one of
 * its sides is host memory. Even after a failure, the engine has finished with the buffer when this returns.
 */
bool staged_copy_run(struct copy_engine *engine, const struct copy_op *copy, struct device_memory buffer);
