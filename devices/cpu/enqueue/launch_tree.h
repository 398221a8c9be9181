/* A launch tree is a launch from the host, with all that it and its descendants enqueue on the device.
 * Each launch, marker and user event in it is a child_command, and a clk_event_t is the address of one.
 *
 * A command starts once its parent's kernel has ended and the events that it waits for are complete. It is
 * complete once it has ended and its children are complete. */
#pragma once

#include "base/mutex.h"
#include "devices/device.h"

/* An action to take when a command completes. Exactly one of `waiter` and `times` is set. */
struct dependent {
    struct dependent *next;
    struct child_command *waiter; /* A command that has this one in its wait list. */
    uint64_t *times;              /* Where capture_event_profiling_info wants the result. */
};

/* A command is one allocation, in which a launch's argument block and block literal follow this structure. */
struct child_command {
    struct device_op op; /* Its kind is OP_NOTHING for a marker or a user event. */
    struct launch_tree *tree;
    struct child_command *parent; /* NULL for the root and for user events. */
    bool is_user_event;

    /* The rest is guarded by the tree's lock. */
    struct list in_tree, in_worklist;
    struct list children;   /* Linked by in_worklist, until this command's kernel has ended. */
    uint64_t pending_count; /* The dependencies that must resolve before it starts. */
    uint64_t unfinished;    /* Counts this command and its children; 0 means complete. */
    uint64_t references;    /* Those that kernels hold, and one until it is complete. */
    uint64_t size;          /* The size of the allocation. */
    uint64_t completed;     /* When it completed, on the scale of clock_now. */
    bool has_failed;
    struct dependent *dependents;
};

/* Hands a command's launch to the thread pool. */
typedef void launch_runner(struct device *device, struct device_op *op);

struct launch_tree {
    struct device *device;
    launch_runner *run;
    struct device_op *host_op;

    struct mutex lock;
    struct list commands; /* This and what follows are guarded by `lock`. */
    uint64_t size;        /* The bytes of all commands together. */
    uint64_t running;     /* The launches that have become ready and have not ended. */
    enum device_status status;
    struct bytes message; /* Explains the first failure. */
};

/* Runs a launch whose kernel enqueues, and finishes `host_op` once the whole tree is complete. */
void launch_tree_start(struct device *device, struct device_op *host_op, launch_runner *run);

/* Returns a new command followed by `extra` zeroed bytes that are aligned for an argument block, or NULL. */
struct child_command *launch_tree_create_command(struct launch_tree *tree, uint64_t extra);

static inline char *child_command_extra(struct child_command *command)
{
    return (char *)command + round_up(sizeof *command, MEMORY_ALIGNMENT);
}

/* Adds the command to its tree, as a user event if there is no parent. With `is_retained` the caller gets
 * a reference. If there is no room, this frees the command and returns false. */
bool launch_tree_add(struct child_command *command, struct child_command *parent,
                     struct child_command *const *waits, uint32_t wait_count, bool is_retained);

void child_command_retain(struct child_command *command);
void child_command_release(struct child_command *command);
void child_command_set_user_event(struct child_command *command, bool has_failed);
void child_command_capture_times(struct child_command *command, uint64_t times[2]);
