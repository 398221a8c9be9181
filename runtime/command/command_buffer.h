/* Command buffers: operations that are built once and enqueued many times. They always run in the order of
 * recording, which satisfies any sync points. */
#pragma once

#include "base/mutex.h"
#include "runtime/command/queue.h"

enum { MAX_RECORDING_PROPERTIES = 5 };

/* A launch as the application describes it. */
struct launch_recipe {
    cl_kernel arguments; /* a private clone of the kernel; held */
    cl_uint dimensions;
    size_t offset[3], size[3], local_size[3];
    bool has_local_size;
};

struct _cl_mutable_command_khr {
    cl_mutable_command_khr self; /* tells it from what is no command */
    cl_command_buffer_khr buffer;
    cl_sync_point_khr index;
    cl_kernel kernel; /* held */
    cl_mutable_dispatch_fields_khr updatable;
    cl_command_properties_khr properties[MAX_RECORDING_PROPERTIES];
    size_t property_count; /* with the final 0 */
    struct launch_recipe recipe;

    /* An update that is not yet committed, if draft.arguments is not NULL. */
    struct launch_recipe draft;
    struct operation *draft_operation;
};

struct recorded_command {
    struct operation *operation;   /* NULL while a launch lacks arguments */
    cl_mutable_command_khr launch; /* or NULL */
};

struct _cl_command_buffer_khr {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* held */
    cl_command_buffer_flags_khr flags;
    cl_bitfield asserts;
    cl_command_buffer_properties_khr properties[MAX_RECORDING_PROPERTIES];
    size_t property_count; /* with the final 0 */
    atomic_bool is_finalized;
    atomic_uint count;
    atomic_uint incomplete_count; /* of commands without an operation */

    struct mutex lock; /* guards what follows, and the recipes of the commands */
    struct recorded_command *commands;
    size_t capacity;
    uint64_t unchanged_runs;
    struct operation *replay; /* all the commands as one step; or NULL */
};

cl_int command_buffer_create(cl_command_queue queue, cl_command_buffer_khr *buffer);

/* Takes the operation and the launch, even when it fails. `index` may be NULL. */
cl_int command_buffer_append(cl_command_buffer_khr buffer, struct operation *operation,
                             cl_mutable_command_khr launch, cl_sync_point_khr *index);

/* Ends the update of a launch, if there is one. The caller has the buffer's lock. */
void command_buffer_commit(cl_mutable_command_khr launch);
void command_buffer_discard(cl_mutable_command_khr launch);

/* A chain of operations for one run, which later updates leave alone. Every command has its operation. */
cl_int command_buffer_instantiate(cl_command_buffer_khr buffer, struct operation **operations);
