/* The validation that entry points share. Each function returns CL_SUCCESS, or reports what is wrong and
 * returns the error code. */
#pragma once

#include "runtime/command/queue.h"
#include "runtime/core/error.h"

/* Every entry point starts with this, so that error messages can name it. */
#define API_ENTRY() (report_entry_point = __func__)

/* Stores the status of a call that returns an object. */
static inline void set_status(cl_int *destination, cl_int status)
{
    if (destination)
        *destination = status;
}

/* Reports a handle that is not of its kind, and returns that kind's CL_INVALID_* code. */
cl_int refuse_handle(const void *handle, enum object_kind kind);

static inline cl_int validate_object(const void *handle, enum object_kind kind)
{
    return object_is(handle, kind) ? CL_SUCCESS : refuse_handle(handle, kind);
}

/* These implement the clRetain* and clRelease* calls. */
cl_int retain_handle(void *handle, enum object_kind kind);
cl_int release_handle(void *handle, enum object_kind kind);

/* Implements a clSet*DestructorCallback call whose handle has been validated. */
cl_int add_destructor(cl_context context, destructor_stack *stack, destructor_function function, void *data);

/* Requires that a list is NULL exactly when its length is 0, and returns `error` otherwise. */
static inline cl_int validate_list(cl_context context, cl_int error, const char *name, const void *list,
                                   size_t length)
{
    if (!list != !length)
        return refuse(context, error, "%s is %sNULL, but its length is %zu", name, list ? "not " : "",
                      length);
    return CL_SUCCESS;
}

/* Requires Weft's platform or NULL, which stands for it. */
cl_int validate_platform(cl_platform_id platform);

/* Requires a device of the context, or a sub-device of one. */
cl_int validate_context_device(cl_context context, cl_device_id device);

/* That the queue's device, or any device of the context, has an optional feature; CL_INVALID_OPERATION
 * otherwise. `feature` is an enum device_feature, and `name` is what the message calls it. */
cl_int validate_queue_feature(cl_command_queue queue, uint32_t feature, const char *name);
cl_int validate_context_feature(cl_context context, uint32_t feature, const char *name);

/* Requires a queue that the host can enqueue to. */
cl_int validate_queue(cl_command_queue queue);

/* Requires a queue that the host can enqueue to, and a wait list of events of its context. */
cl_int validate_enqueue(cl_command_queue queue, struct event_list waits);

/* The extensions for semaphores and external memory have their commands report an event that has failed. */
cl_int validate_no_event_failed(cl_context context, struct event_list waits);

/* Requires a memory object of the queue's context. */
cl_int validate_memory(cl_command_queue queue, cl_mem memory);

/* Requires a buffer of the queue's context. */
cl_int validate_buffer(cl_command_queue queue, cl_mem buffer);

/* Requires a buffer of the queue's context, and a range inside it, which may be empty. */
cl_int validate_buffer_range(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size);

cl_int validate_host_may_read(cl_mem memory);
cl_int validate_host_may_write(cl_mem memory);

/* Both require valid map flags. The second also requires that the object's flags allow the host that
 * access. */
cl_int validate_map_flags_alone(cl_context context, cl_map_flags flags);
cl_int validate_map_flags(cl_mem memory, cl_map_flags flags);

/* Requires memory flags that are known and go together. */
cl_int validate_flags_agree(cl_context context, cl_mem_flags flags);

/* Requires valid flags for a new memory object, and `host_pointer` exactly when they call for one. */
cl_int validate_memory_flags(cl_context context, cl_mem_flags flags, const void *host_pointer);

/* Validates the flags of an object that shares the bytes of `parent`, and adds those that it inherits. */
cl_int inherit_memory_flags(cl_mem parent, cl_mem_flags *flags);

/* Requires that the two ends of a copy share no byte, and returns CL_MEM_COPY_OVERLAP otherwise. */
cl_int validate_no_overlap(cl_context context, struct memory_ref to, struct memory_ref from,
                           struct extent extent);

cl_int validate_migration_flags(cl_context context, cl_mem_migration_flags flags);

/* Requires a valid fill pattern, whose size divides the fill's start and size. */
cl_int validate_pattern(cl_context context, const void *pattern, size_t pattern_size, size_t start,
                        size_t size);

/* Requires a size from 1 to `limit`, and returns CL_INVALID_BUFFER_SIZE otherwise. */
cl_int validate_allocation_size(cl_context context, uint64_t size, uint64_t limit);

/* Requires a pointer that is not NULL. If it is in an allocation of the context, the range must end inside
 * that allocation. */
cl_int validate_pointer_range(cl_context context, const void *pointer, size_t size);
