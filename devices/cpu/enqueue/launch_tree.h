/* A launch from the host, with all that it and its descendants enqueue. Each launch, marker and user event is
 * a member; a clk_event_t is its address. A member starts once its parent's kernel has ended and the events
 * that it waits for are complete. It is complete once it has ended and its children are complete. */
#pragma once

#include "base/mutex.h"
#include "devices/device.h"

/* Something that happens when a member is complete. */
struct consequence {
    struct consequence *next;
    struct member *waiter; /* or NULL */
    uint64_t *times;       /* or NULL; for capture_event_profiling_info */
};

/* One allocation, with the argument block and the block's literal behind it. */
struct member {
    struct device_op op; /* OP_NOTHING for a marker or a user event */
    struct family *family;
    struct member *parent; /* NULL for the first and for user events */
    bool is_user_event;

    /* Guarded by the family's lock. */
    struct list in_family, in_line;
    struct list children; /* linked by in_line, until its kernel has ended */
    uint64_t obstacles;   /* to its start */
    uint64_t unfinished;  /* itself and its children */
    uint64_t references;  /* the kernels', and one until it is complete */
    uint64_t size;        /* of the allocation */
    uint64_t completed;   /* on the scale of clock_now */
    bool has_failed;
    struct consequence *consequences;
};

/* Hands a member's launch to the pool. */
typedef void family_runner(struct device *device, struct device_op *op);

struct family {
    struct device *device;
    family_runner *run;
    struct device_op *origin;

    struct mutex lock;
    struct list members;
    uint64_t size;    /* of the members together */
    uint64_t running; /* the launches that have been let go and have not ended */
    enum device_status status;
    struct bytes message; /* of the first failure */
};

/* Runs a launch that enqueues, and finishes it once its family is complete. */
void family_start(struct device *device, struct device_op *origin, family_runner *run);

/* Returns a zeroed member with `extra` bytes behind it, aligned for an argument block; or NULL. */
struct member *family_create_member(struct family *family, uint64_t extra);

static inline char *family_extra_of(struct member *member)
{
    return (char *)member + round_up(sizeof *member, MEMORY_ALIGNMENT);
}

/* Takes the member, whatever the result. It is a user event if there is no parent. With `is_held` the caller
 * gets a reference. False if memory runs out. */
bool family_add(struct member *member, struct member *parent, struct member *const *waits,
                uint32_t wait_count, bool is_held);

void family_retain(struct member *member);
void family_release(struct member *member);
void family_set_user_event(struct member *member, bool has_failed);
void family_capture_times(struct member *member, uint64_t times[2]);
