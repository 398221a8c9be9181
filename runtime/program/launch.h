/* Turns a kernel, with its current arguments, and a range into an operation. In a steady stream of launches
 * nothing here allocates. */
#pragma once

#include "runtime/command/queue.h"
#include "runtime/program/kernel.h"

/* A validated range. Unused dimensions have size 1 and offset 0. */
struct launch_range {
    uint32_t dimensions;
    uint64_t offset[3], size[3];
    uint32_t local_size[3]; /* With zeros, the device chooses. */
};

static inline bool launch_range_is_empty(const struct launch_range *range)
{
    return !range->size[0] || !range->size[1] || !range->size[2];
}

/* Builds a launch of a kernel whose arguments are all set. An empty range gives an operation that does
 * nothing. With `may_defer`, the launch may lack its code, and must go straight to queue_submit. */
cl_int launch_create(cl_command_queue queue, cl_kernel kernel, const struct kernel_instance *instance,
                     const struct launch_range *range, bool may_defer, struct operation **operation);

/* Sets the local size of a non-empty range to the one that the device would choose for a launch. */
cl_int launch_suggest_local_size(cl_command_queue queue, cl_kernel kernel,
                                 const struct kernel_instance *instance, struct launch_range *range);
