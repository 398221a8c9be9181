/* What a command does, apart from when: one step for a device, and the memory that the step uses. Actions are
 * built complete, and then either enqueued or recorded in a command buffer. A command runs a chain of them in
 * order. */
#pragma once

#include "runtime/memory.h"

enum access_mode {
    ACCESS_NONE = 0,    /* only keeps the object alive */
    ACCESS_READ = 1,    /* the device needs the newest bytes */
    ACCESS_REPLACE = 2, /* every byte of the range is written, so the old ones need not be fetched */
    ACCESS_WRITE = ACCESS_READ | ACCESS_REPLACE, /* any byte may be read or written */
};

struct access {
    void *object; /* held; a memory object unless the mode is ACCESS_NONE */
    size_t offset, size;
    enum access_mode mode;
};

struct action;

/* Each may be NULL. `start` and `complete` may run on a device's thread, so they wait for nothing. A recorded
 * action runs many times, and perhaps as several bytewise copies at once: what one run needs for itself is
 * taken in `start` and given back in `complete`, and a payload holds no pointer into itself. */
struct action_hooks {
    cl_int (*start)(struct action *); /* just before the step is submitted */
    void (*complete)(struct action *,
                     cl_int status);  /* after a `start` that succeeded, before the event ends */
    void (*destroy)(struct action *); /* once, for the original */
};

struct action {
    struct action *next;
    const struct action_hooks *hooks;
    cl_context context;
    cl_device_id device;
    struct work work; /* the builder sets the kind and that kind's member */
    void *payload;    /* 128-byte aligned and not zeroed; a launch's block lies inside it */
    struct access *accesses;
    uint32_t access_count;

    /* The scheduler's. */
    bool on_host; /* whatever the device, it uses the host's copies, and a call runs on the callback thread */
    size_t size;
    cl_event command;
    struct action *original; /* of a copy */
    atomic_uint users;       /* of an original: its owner and its copies */
};

/* An action that does nothing yet, with room for `access_capacity` calls of action_use and action_hold. It
 * comes from a pool. */
cl_int action_create(cl_command_queue queue, uint32_t access_capacity, size_t payload_size,
                     struct action **action);

/* Frees a whole chain. Accepts NULL. */
void action_destroy(struct action *action);

/* Declares a range that the step uses, and gives the address of its first byte on the device. */
cl_int action_use(struct action *action, cl_mem memory, size_t offset, size_t size, enum access_mode mode,
                  uint64_t *address);

/* The domain that its accesses are in. */
static inline uint32_t action_domain(const struct action *action)
{
    return action->on_host ? HOST_DOMAIN : action->device->domain;
}

/* Whether the bytes that it reads are in its domain already. */
bool action_has_its_bytes(const struct action *action);

/* Brings them there, and waits for that. */
cl_int action_fetch(const struct action *action);

/* Notes that the bytes that it writes are up to date in its domain alone. */
cl_int action_mark_written(const struct action *action);

/* Keeps any object alive as long as the action. */
void action_hold(struct action *action, void *object);

/* A bytewise copy of one action, which keeps the original alive; or NULL. */
struct action *action_duplicate(struct action *original);

/* Returns `status`, having stored the action in `result` on success and destroyed it otherwise. */
static inline cl_int action_deliver(struct action *action, cl_int status, struct action **result)
{
    if (status == CL_SUCCESS)
        *result = action;
    else
        action_destroy(action);
    return status;
}
