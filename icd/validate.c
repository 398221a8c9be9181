/* The validation that entry points share. */
#include "icd/validate.h"

#include "runtime/command/event.h"

#include <inttypes.h>

#define KERNEL_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define WRITING_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY)
#define HOST_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

/* ---- Handles ---- */

cl_int refuse_handle(const void *handle, enum object_kind kind)
{
    static const struct {
        cl_int error;
        const char *name;
    } kinds[OBJECT_KIND_END - OBJECT_PLATFORM] = {
        {CL_INVALID_PLATFORM, "platform"},
        {CL_INVALID_DEVICE, "device"},
        {CL_INVALID_CONTEXT, "context"},
        {CL_INVALID_COMMAND_QUEUE, "command queue"},
        {CL_INVALID_MEM_OBJECT, "memory object"},
        {CL_INVALID_SAMPLER, "sampler"},
        {CL_INVALID_PROGRAM, "program"},
        {CL_INVALID_KERNEL, "kernel"},
        {CL_INVALID_EVENT, "event"},
        {CL_INVALID_COMMAND_BUFFER_KHR, "command buffer"},
        {CL_INVALID_SEMAPHORE_KHR, "semaphore"},
    };
    size_t index = kind - OBJECT_PLATFORM;
    if (!handle)
        return refuse(NULL, kinds[index].error, "the %s is NULL", kinds[index].name);
    return refuse(NULL, kinds[index].error, "%p is no %s, or has been released", handle, kinds[index].name);
}

cl_int retain_handle(void *handle, enum object_kind kind)
{
    TRY(validate_object(handle, kind));
    object_retain(handle);
    return CL_SUCCESS;
}

cl_int release_handle(void *handle, enum object_kind kind)
{
    TRY(validate_object(handle, kind));
    return object_release(handle) ? CL_SUCCESS : refuse_handle(handle, kind);
}

cl_int add_destructor(cl_context context, destructor_stack *stack, destructor_function function, void *data)
{
    if (!function)
        return refuse(context, CL_INVALID_VALUE, "the callback is NULL");
    return destructor_push(stack, function, data) ? CL_SUCCESS : refuse_no_memory(context);
}

cl_int validate_platform(cl_platform_id platform)
{
    return platform ? validate_object(platform, OBJECT_PLATFORM) : CL_SUCCESS;
}

cl_int validate_context_device(cl_context context, cl_device_id device)
{
    if (!object_is(device, OBJECT_DEVICE) || !context_has_device(context, device))
        return refuse(context, CL_INVALID_DEVICE, "%p is not a device of the context", (void *)device);
    return CL_SUCCESS;
}

/* ---- Commands ---- */

cl_int validate_queue_feature(cl_command_queue queue, uint32_t feature, const char *name)
{
    if (!device_has(queue->device, feature))
        return refuse(queue->context, CL_INVALID_OPERATION, "the queue's device has no %s", name);
    return CL_SUCCESS;
}

cl_int validate_context_feature(cl_context context, uint32_t feature, const char *name)
{
    if (!context_has(context, feature))
        return refuse(context, CL_INVALID_OPERATION, "no device of the context has %s", name);
    return CL_SUCCESS;
}

cl_int validate_queue(cl_command_queue queue)
{
    TRY(validate_object(queue, OBJECT_QUEUE));
    if (queue->properties & CL_QUEUE_ON_DEVICE)
        return refuse(queue->context, CL_INVALID_COMMAND_QUEUE, "only kernels can use a device queue");
    return CL_SUCCESS;
}

cl_int validate_enqueue(cl_command_queue queue, struct event_list waits)
{
    TRY(validate_queue(queue));
    TRY(queue_take_compile_error(queue));
    TRY(validate_list(queue->context, CL_INVALID_EVENT_WAIT_LIST, "the wait list", waits.events,
                      waits.count));
    for (cl_uint i = 0; i < waits.count; i++) {
        if (!object_is(waits.events[i], OBJECT_EVENT))
            return refuse(queue->context, CL_INVALID_EVENT_WAIT_LIST, "entry %u of the wait list is no event",
                          i);
        if (waits.events[i]->context != queue->context)
            return refuse(queue->context, CL_INVALID_CONTEXT,
                          "event %u of the wait list is of another context", i);
    }
    return CL_SUCCESS;
}

cl_int validate_no_event_failed(cl_context context, struct event_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++)
        if (atomic_load(&waits.events[i]->status) < CL_COMPLETE)
            return refuse(context, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                          "event %u of the wait list has failed", i);
    return CL_SUCCESS;
}

cl_int validate_memory(cl_command_queue queue, cl_mem memory)
{
    if (!object_is(memory, OBJECT_MEMORY))
        return refuse(queue->context, CL_INVALID_MEM_OBJECT, "%p is no memory object", (void *)memory);
    if (memory->context != queue->context)
        return refuse(queue->context, CL_INVALID_CONTEXT, "the memory object is of another context");
    return CL_SUCCESS;
}

cl_int validate_buffer(cl_command_queue queue, cl_mem buffer)
{
    TRY(validate_memory(queue, buffer));
    if (buffer->type != CL_MEM_OBJECT_BUFFER)
        return refuse(queue->context, CL_INVALID_MEM_OBJECT, "the memory object is not a buffer");
    return CL_SUCCESS;
}

cl_int validate_buffer_range(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size)
{
    TRY(validate_buffer(queue, buffer));
    if (size > buffer->size || offset > buffer->size - size)
        return refuse(queue->context, CL_INVALID_VALUE,
                      "%zu bytes at offset %zu do not fit in a buffer of %zu", size, offset, buffer->size);
    return CL_SUCCESS;
}

cl_int validate_allocation_size(cl_context context, uint64_t size, uint64_t limit)
{
    if (!size || size > limit)
        return refuse(context, CL_INVALID_BUFFER_SIZE, "the size is %" PRIu64 " bytes, not 1 to %" PRIu64,
                      size, limit);
    return CL_SUCCESS;
}

cl_int validate_pointer_range(cl_context context, const void *pointer, size_t size)
{
    if (!pointer)
        return refuse(context, CL_INVALID_VALUE, "a pointer is NULL");
    if (allocations_range_overruns(context, pointer, size))
        return refuse(context, CL_INVALID_VALUE, "%zu bytes at %p run past the end of their allocation", size,
                      pointer);
    return CL_SUCCESS;
}

cl_int validate_migration_flags(cl_context context, cl_mem_migration_flags flags)
{
    if (flags &
        ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return refuse(context, CL_INVALID_VALUE, "0x%" PRIx64 " are not migration flags", flags);
    return CL_SUCCESS;
}

cl_int validate_pattern(cl_context context, const void *pattern, size_t pattern_size, size_t start,
                        size_t size)
{
    if (!pattern)
        return refuse(context, CL_INVALID_VALUE, "the pattern is NULL");
    if (!is_power_of_two(pattern_size) || pattern_size > sizeof(cl_double16))
        return refuse(context, CL_INVALID_VALUE, "a pattern's size is a power of two up to 128, not %zu",
                      pattern_size);
    if (start % pattern_size || size % pattern_size)
        return refuse(context, CL_INVALID_VALUE,
                      "the start or the size is no multiple of the pattern's %zu bytes", pattern_size);
    return CL_SUCCESS;
}

/* ---- Flags ---- */

cl_int validate_host_may_read(cl_mem memory)
{
    if (memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return refuse(memory->context, CL_INVALID_OPERATION, "the object's flags forbid the host to read it");
    return CL_SUCCESS;
}

cl_int validate_host_may_write(cl_mem memory)
{
    if (memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_IMMUTABLE_EXT))
        return refuse(memory->context, CL_INVALID_OPERATION,
                      "the object's flags forbid the host to write it");
    return CL_SUCCESS;
}

cl_int validate_map_flags_alone(cl_context context, cl_map_flags flags)
{
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION && flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))
        return refuse(context, CL_INVALID_VALUE, "0x%" PRIx64 " are not map flags that go together", flags);
    return CL_SUCCESS;
}

cl_int validate_map_flags(cl_mem memory, cl_map_flags flags)
{
    TRY(validate_map_flags_alone(memory->context, flags));
    if (flags & CL_MAP_READ)
        TRY(validate_host_may_read(memory));
    return flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) ? validate_host_may_write(memory)
                                                                   : CL_SUCCESS;
}

cl_int validate_flags_agree(cl_context context, cl_mem_flags flags)
{
    if (flags &
        ~(cl_mem_flags)(KERNEL_ACCESS_FLAGS | HOST_ACCESS_FLAGS | HOST_POINTER_FLAGS | CL_MEM_IMMUTABLE_EXT))
        return refuse(context, CL_INVALID_VALUE, "0x%" PRIx64 " holds an unknown memory flag", flags);
    if (__builtin_popcountll(flags & KERNEL_ACCESS_FLAGS) > 1 ||
        __builtin_popcountll(flags & HOST_ACCESS_FLAGS) > 1 ||
        (flags & CL_MEM_IMMUTABLE_EXT && flags & WRITING_FLAGS))
        return refuse(context, CL_INVALID_VALUE, "the access flags in 0x%" PRIx64 " exclude each other",
                      flags);
    if (flags & CL_MEM_USE_HOST_PTR && flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR))
        return refuse(context, CL_INVALID_VALUE,
                      "CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR");
    return CL_SUCCESS;
}

cl_int validate_memory_flags(cl_context context, cl_mem_flags flags, const void *host_pointer)
{
    TRY(validate_flags_agree(context, flags));
    bool wants_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    if (flags & CL_MEM_IMMUTABLE_EXT && !wants_pointer)
        return refuse(context, CL_INVALID_VALUE,
                      "an immutable object needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
    if (wants_pointer && !host_pointer)
        return refuse(context, CL_INVALID_HOST_PTR, "the flags call for a host pointer, but it is NULL");
    if (!wants_pointer && host_pointer)
        return refuse(context, CL_INVALID_HOST_PTR,
                      "a host pointer needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
    return CL_SUCCESS;
}

cl_int inherit_memory_flags(cl_mem parent, cl_mem_flags *flags)
{
    cl_mem_flags immutable = (*flags | parent->flags) & CL_MEM_IMMUTABLE_EXT;
    TRY(validate_flags_agree(parent->context, *flags | immutable));
    if (*flags & HOST_POINTER_FLAGS)
        return refuse(parent->context, CL_INVALID_VALUE, "the host pointer flags are inherited, not given");

    cl_mem_flags kernel = *flags & KERNEL_ACCESS_FLAGS, parent_kernel = parent->flags & KERNEL_ACCESS_FLAGS;
    cl_mem_flags host = *flags & HOST_ACCESS_FLAGS, parent_host = parent->flags & HOST_ACCESS_FLAGS;
    if ((kernel && parent_kernel & ~CL_MEM_READ_WRITE && kernel != parent_kernel) ||
        (immutable && parent->flags & (CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY)) ||
        (host & ~CL_MEM_HOST_NO_ACCESS && parent_host && host != parent_host))
        return refuse(parent->context, CL_INVALID_VALUE,
                      "the flags allow an access that the parent's forbid");

    *flags = (kernel ? kernel : parent_kernel) | (host ? host : parent_host) |
             (parent->flags & HOST_POINTER_FLAGS);
    if (immutable)
        *flags = (*flags & ~WRITING_FLAGS) | immutable;
    return CL_SUCCESS;
}

/* ---- Overlap ---- */

cl_int validate_no_overlap(cl_context context, struct memory_ref to, struct memory_ref from,
                           struct extent extent)
{
    if (memory_refs_overlap(to, extent, from, extent))
        return refuse(context, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    return CL_SUCCESS;
}
