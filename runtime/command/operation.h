/* What a command does, apart from when: one step for a device, and the memory that the step uses. Operations
 * are built complete, and then either enqueued or recorded in a command buffer. A command runs a chain of
 * them in order. */
#pragma once

#include "runtime/memory/memory.h"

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

struct operation;

/* Each may be NULL. `start` and `complete` may run on a device's thread, so they wait for nothing. A recorded
 * operation runs many times, and perhaps as several bytewise copies at once: what one run needs for itself is
 * taken in `start` and given back in `complete`, and a payload holds no pointer into itself. */
struct operation_hooks {
    cl_int (*start)(struct operation *); /* just before the step is submitted */
    void (*complete)(struct operation *,
                     cl_int status);     /* after a `start` that succeeded, before the event ends */
    void (*destroy)(struct operation *); /* once, for the original */
};

struct operation {
    struct operation *next;
    const struct operation_hooks *hooks;
    cl_context context;
    cl_device_id device;
    struct device_op op; /* the builder sets the kind and that kind's member */
    void *payload;       /* 128-byte aligned and not zeroed; a launch's block lies inside it */
    struct access *accesses;
    uint32_t access_count;

    /* The scheduler's. */
    bool on_host; /* whatever the device, it uses the host's copies, and a call runs on the callback thread */
    size_t size;
    cl_event command;
    struct operation *original; /* of a copy */
    atomic_uint users;          /* of an original: its owner and its copies */
};

/* An operation that does nothing yet, with room for `access_capacity` calls of operation_use and
 * operation_ref_object. It comes from a pool. */
cl_int operation_create(cl_command_queue queue, uint32_t access_capacity, size_t payload_size,
                        struct operation **operation);

/* Frees a whole chain. Accepts NULL. */
void operation_destroy(struct operation *operation);

/* Declares a range that the step uses, and sets the memory and offset of `start` to its first byte. */
cl_int operation_use(struct operation *operation, cl_mem memory, size_t offset, size_t size,
                     enum access_mode mode, struct memory_region *start);

/* The domain that its accesses are in. */
static inline uint32_t operation_memory_node(const struct operation *operation)
{
    return operation->on_host ? HOST_MEMORY_NODE : operation->device->memory_node;
}

/* Whether the bytes that it reads are in its domain already. */
bool operation_has_its_bytes(const struct operation *operation);

/* Brings them there, and waits for that. */
cl_int operation_fetch(const struct operation *operation);

/* Notes that the bytes that it writes are up to date in its domain alone. */
cl_int operation_mark_written(const struct operation *operation);

/* Keeps any object alive as long as the operation. */
void operation_ref_object(struct operation *operation, void *object);

/* A bytewise copy of one operation, which keeps the original alive; or NULL. */
struct operation *operation_duplicate(struct operation *original);

/* Returns `status`, having stored the operation in `result` on success and destroyed it otherwise. */
static inline cl_int operation_deliver(struct operation *operation, cl_int status, struct operation **result)
{
    if (status == CL_SUCCESS)
        *result = operation;
    else
        operation_destroy(operation);
    return status;
}
