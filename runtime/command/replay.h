/* Turns a chain of operations into a single one, on a device that can record and replay them. */
#pragma once

#include "runtime/command/operation.h"

static inline bool replay_is_offered(cl_device_id device)
{
    return device->backend->functions->record;
}

/* Takes ownership of the chain. Returns NULL if it cannot be recorded or is too short to gain by it; the
 * operations must then run one by one. */
struct operation *replay_create(cl_command_queue queue, struct operation *chain);
