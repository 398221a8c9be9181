/* The checks that entry points share. Each returns CL_SUCCESS, or reports what is wrong and returns its code.
 */
#pragma once

#include "runtime/command/queue.h"
#include "runtime/core/error.h"

/* The first statement of every entry point. */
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

/* The whole of a clRetain* and a clRelease* call. */
cl_int retain_handle(void *handle, enum object_kind kind);
cl_int release_handle(void *handle, enum object_kind kind);

/* The whole of a clSet*DestructorCallback call, once its handle has been checked. */
cl_int add_destructor(cl_context context, destructor_stack *stack, destructor_function function, void *data);

/* That a list is NULL exactly when its length is 0; `error` otherwise. */
static inline cl_int validate_list(cl_context context, cl_int error, const char *name, const void *list,
                                   size_t length)
{
    if (!list != !length)
        return refuse(context, error, "%s is %sNULL, but its length is %zu", name, list ? "not " : "",
                      length);
    return CL_SUCCESS;
}

/* NULL stands for the one platform. */
cl_int validate_platform(cl_platform_id platform);

/* A device of the context, or a part of one. */
cl_int validate_context_device(cl_context context, cl_device_id device);

/* That the queue's device, or any device of the context, has an optional feature; CL_INVALID_OPERATION
 * otherwise. `feature` is an enum device_feature, and `name` is what the message calls it. */
cl_int validate_queue_feature(cl_command_queue queue, uint32_t feature, const char *name);
cl_int validate_context_feature(cl_context context, uint32_t feature, const char *name);

/* A queue that the host can enqueue to. */
cl_int validate_queue(cl_command_queue queue);

/* The queue and the wait list. */
cl_int validate_enqueue(cl_command_queue queue, struct event_list waits);

/* A memory object of the queue's context. */
cl_int validate_memory(cl_command_queue queue, cl_mem memory);

/* The same, and that it is a buffer. */
cl_int validate_buffer(cl_command_queue queue, cl_mem buffer);

/* A buffer of the queue's context, and a range in it, which may be empty. */
cl_int validate_buffer_range(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size);

cl_int validate_host_may_read(cl_mem memory);
cl_int validate_host_may_write(cl_mem memory);

/* The flags themselves; and also that the host may use the object so. */
cl_int validate_map_flags_alone(cl_context context, cl_map_flags flags);
cl_int validate_map_flags(cl_mem memory, cl_map_flags flags);

/* The flags of a new memory object, and that `host_pointer` is given exactly when they call for it. */
cl_int validate_memory_flags(cl_context context, cl_mem_flags flags, const void *host_pointer);

/* The flags of an object that shares the bytes of `parent`. Adds those that it inherits. */
cl_int inherit_memory_flags(cl_mem parent, cl_mem_flags *flags);

/* That the two ends of a copy share no byte; CL_MEM_COPY_OVERLAP otherwise. */
cl_int validate_no_overlap(cl_context context, struct memory_ref to, struct memory_ref from,
                           struct extent extent);

cl_int validate_migration_flags(cl_context context, cl_mem_migration_flags flags);

/* A fill's pattern, and that its size divides the fill's start and size. */
cl_int validate_pattern(cl_context context, const void *pattern, size_t pattern_size, size_t start,
                        size_t size);

/* The size of a new buffer or allocation; CL_INVALID_BUFFER_SIZE if it is 0 or above the limit. */
cl_int validate_allocation_size(cl_context context, uint64_t size, uint64_t limit);

/* A pointer that is not NULL, and that the range stays in its allocation if it is in one of the context. */
cl_int validate_pointer_range(cl_context context, const void *pointer, size_t size);
