/* Turns a chain of operations into one step, on a device that gains by that. */
#pragma once

#include "runtime/command/operation.h"

static inline bool replay_is_offered(cl_device_id device)
{
    return device->backend->functions->record;
}

/* Takes the chain. Returns NULL if its operations had better run one by one. */
struct operation *replay_create(cl_command_queue queue, struct operation *steps);
