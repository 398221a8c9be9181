/* An operation is one op for a device together with the memory that the op uses. It is built complete, and
 * then either enqueued or recorded in a command buffer. A command runs a chain of operations in order. */
#pragma once

#include "runtime/core/helper_thread.h"
#include "runtime/memory/memory.h"

enum access_mode {
    ACCESS_NONE = 0,    /* The access only keeps the object alive. */
    ACCESS_READ = 1,    /* The device needs the newest bytes. */
    ACCESS_REPLACE = 2, /* Every byte is written, so the old ones need not be fetched. */
    ACCESS_WRITE = ACCESS_READ | ACCESS_REPLACE, /* Any byte may be read or written. */
};

struct access {
    void *object; /* An internal reference. It is to a memory object unless the mode is ACCESS_NONE. */
    size_t offset, size;
    enum access_mode mode;
};

struct operation;

/* Host code that runs around an operation; any hook may be NULL. `start` and `complete` may run on a back
 * end's thread, so they must not wait. A recorded operation runs many times, perhaps as several bytewise
 * copies at once. What one run needs is therefore acquired in `start` and released in `complete`, and a
 * payload must not point into itself. */
struct operation_hooks {
    cl_int (*start)(struct operation *); /* Runs just before the op is submitted. */
    /* Runs after a `start` that succeeded, before the event ends. An error from it fails the command. */
    cl_int (*complete)(struct operation *, cl_int status);
    void (*destroy)(struct operation *); /* Runs once, for the original and not for its copies. */
};

struct operation {
    struct operation *next;
    const struct operation_hooks *hooks;
    cl_context context;
    cl_device_id device;
    struct device_op op; /* Whoever builds the operation sets the kind and that kind's member. */
    void *payload;       /* It is 128-byte aligned and not zeroed, and holds a launch's argument block. */
    struct access *accesses;
    uint32_t access_count;

    /* The remaining fields are for scheduling and for sharing between copies. */
    /* The operation uses the host's memory node whatever the device, and a call runs on `host_thread`. */
    bool on_host;
    bool uses_device_memory; /* It runs on the host, but uses the device's memory node all the same. */
    bool may_run_on_caller;  /* If the call is ready during its enqueue, it runs there instead. */
    enum helper_thread_id host_thread;
    cl_int compile_error; /* Why a deferred launch has no code. */
    size_t size;
    cl_event command;
    struct operation *original; /* In a copy, the operation that it was made from. */
    atomic_uint users;          /* In an original, 1 for its owner and 1 for each copy. */
};

/* Creates an operation that does nothing yet, with room for `access_capacity` calls of operation_use and
 * operation_ref_object. Its memory comes from the block cache. */
cl_int operation_create(cl_command_queue queue, uint32_t access_capacity, size_t payload_size,
                        struct operation **operation);

/* Frees a whole chain. Accepts NULL. */
void operation_destroy(struct operation *operation);

/* Declares a range that the operation uses, and gives the place of its first byte on the device. */
cl_int operation_use(struct operation *operation, cl_mem memory, size_t offset, size_t size,
                     enum access_mode mode, struct memory_region *start);

/* The memory node in which the operation accesses memory. */
static inline uint32_t operation_memory_node(const struct operation *operation)
{
    return operation->on_host && !operation->uses_device_memory ? HOST_MEMORY_NODE
                                                                : operation->device->memory_node;
}

/* Whether the newest bytes of all that the operation reads are in its memory node. */
bool operation_is_resident(const struct operation *operation);

/* Copies the bytes that the operation reads to its memory node, and waits for the copies. */
cl_int operation_fetch(const struct operation *operation);

/* Records that the bytes that the operation writes are up to date in its memory node alone. */
cl_int operation_mark_written(const struct operation *operation);

/* Keeps any object alive as long as the operation. */
void operation_ref_object(struct operation *operation, void *object);

/* Returns a bytewise copy of one operation, which keeps the original alive, or NULL if memory runs out. */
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
