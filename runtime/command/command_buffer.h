/* Command buffers: operations that are built once and enqueued many times. They always run in the order of
 * recording, which satisfies any sync points. */
#pragma once

#include "base/mutex.h"
#include "runtime/command/queue.h"

enum { MAX_RECORDING_PROPERTIES = 5 };

/* The arguments and the range of a recorded launch, as the application gave them. */
struct launch_parameters {
    cl_kernel arguments; /* An internal reference to a private clone of the kernel. */
    cl_uint dimensions;
    size_t offset[3], size[3], local_size[3];
    bool has_local_size;
};

struct _cl_mutable_command_khr {
    cl_mutable_command_khr self; /* It points to this structure, which lets a handle be validated. */
    cl_command_buffer_khr buffer;
    cl_sync_point_khr index;
    cl_kernel kernel; /* An internal reference. */
    cl_mutable_dispatch_fields_khr updatable;
    cl_command_properties_khr properties[MAX_RECORDING_PROPERTIES];
    size_t property_count; /* It counts the final 0. */
    struct launch_parameters parameters;

    /* An update that is not yet committed, if draft.arguments is not NULL. */
    struct launch_parameters draft;
    struct operation *draft_operation;
};

struct recorded_command {
    struct operation *operation;   /* It is NULL while a launch lacks arguments. */
    cl_mutable_command_khr launch; /* It is NULL for any command but a launch. */
};

struct _cl_command_buffer_khr {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* An internal reference. */
    cl_command_buffer_flags_khr flags;
    cl_bitfield asserts;
    cl_command_buffer_properties_khr properties[MAX_RECORDING_PROPERTIES];
    size_t property_count; /* It counts the final 0. */
    atomic_bool is_finalized;
    atomic_uint count;
    atomic_uint incomplete_count; /* The number of commands without an operation. */

    struct mutex lock; /* Guards the fields below and the parameters of the launches. */
    struct recorded_command *commands;
    size_t capacity;
    uint64_t unchanged_runs;
    struct operation *replay; /* All the commands as one operation, or NULL. */
};

cl_int command_buffer_create(cl_command_queue queue, cl_command_buffer_khr *buffer);

/* Appends a command. It takes ownership of the operation and the launch even when it fails. `index` may be
 * NULL. */
cl_int command_buffer_append(cl_command_buffer_khr buffer, struct operation *operation,
                             cl_mutable_command_khr launch, cl_sync_point_khr *index);

/* These apply or drop the pending update of a launch, if it has one. The caller holds the buffer's lock. */
void command_buffer_commit(cl_mutable_command_khr launch);
void command_buffer_discard(cl_mutable_command_khr launch);

/* Makes the chain of operations for one run, which later updates do not affect. Every command must have its
 * operation. */
cl_int command_buffer_instantiate(cl_command_buffer_khr buffer, struct operation **operations);
