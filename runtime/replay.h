/* Turns a chain of actions into one step, on a device that gains by that. */
#pragma once

#include "runtime/action.h"

static inline bool replay_is_offered(cl_device_id device)
{
    return device->backend->operations->record;
}

/* Takes the chain. Returns NULL if its actions had better run one by one. */
struct action *replay_create(cl_command_queue queue, struct action *steps);
