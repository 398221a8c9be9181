/* The entry points of cl_intel_unified_shared_memory. */
#include "icd/info.h"
#include "icd/operations.h"
#include "icd/properties.h"
#include "runtime/memory/transfer.h"

#define PLACEMENTS (CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL)

static cl_int validate_usm_queue(cl_command_queue queue)
{
    TRY(validate_queue(queue));
    return validate_queue_feature(queue, FEATURE_USM, "unified shared memory");
}

static cl_int read_flags(cl_context context, const cl_mem_properties_intel *properties,
                         struct allocation *request)
{
    bool is_shared = request->unified_type == CL_MEM_TYPE_SHARED_INTEL;
    struct property flags = {CL_MEM_ALLOC_FLAGS_INTEL,
                             .bits = CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (is_shared ? PLACEMENTS : 0)};
    TRY(properties_parse(context, properties, &flags, 1, CL_INVALID_PROPERTY));
    if ((flags.value & PLACEMENTS) == PLACEMENTS)
        return refuse(context, CL_INVALID_PROPERTY, "the two initial placements exclude each other");
    request->unified_flags = flags.value;
    return CL_SUCCESS;
}

static cl_int validate_and_allocate(cl_context context, struct allocation request,
                                    const cl_mem_properties_intel *properties, cl_uint alignment,
                                    void **pointer)
{
    cl_device_id device = request.unified_device;
    TRY(validate_object(context, OBJECT_CONTEXT));
    if (device || request.kind == MEMORY_DEVICE)
        TRY(validate_context_device(context, device));
    TRY(validate_context_feature(context, FEATURE_USM, "unified shared memory"));
    if (device && !device_has(device, FEATURE_USM))
        return refuse(context, CL_INVALID_OPERATION, "the device has no unified shared memory");
    if (alignment && (!is_power_of_two(alignment) || alignment > MEMORY_ALIGNMENT))
        return refuse(context, CL_INVALID_VALUE, "an alignment is a power of two up to %d, not %u",
                      MEMORY_ALIGNMENT, alignment);
    TRY(read_flags(context, properties, &request));

    uint64_t limit = device ? device_capabilities(device)->max_allocation : context_max_allocation(context);
    TRY(validate_allocation_size(context, request.size, limit));
    cl_int status = allocations_allocate(context, request, alignment, pointer);
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE ? CL_OUT_OF_RESOURCES : status;
}

static void *allocate(cl_context context, struct allocation request,
                      const cl_mem_properties_intel *properties, cl_uint alignment, cl_int *status)
{
    void *pointer = NULL;
    set_status(status, validate_and_allocate(context, request, properties, alignment, &pointer));
    return pointer;
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties, size_t size,
                          cl_uint alignment, cl_int *errcode_ret)
{
    API_ENTRY();
    struct allocation request = {.size = size, .kind = MEMORY_HOST, .unified_type = CL_MEM_TYPE_HOST_INTEL};
    return allocate(context, request, properties, alignment, errcode_ret);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                            cl_int *errcode_ret)
{
    API_ENTRY();
    struct allocation request = {.size = size,
                                 .kind = MEMORY_DEVICE,
                                 .unified_type = CL_MEM_TYPE_DEVICE_INTEL,
                                 .unified_device = device};
    return allocate(context, request, properties, alignment, errcode_ret);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                            cl_int *errcode_ret)
{
    API_ENTRY();
    struct allocation request = {.size = size,
                                 .kind = MEMORY_SHARED,
                                 .unified_type = CL_MEM_TYPE_SHARED_INTEL,
                                 .unified_device = device};
    return allocate(context, request, properties, alignment, errcode_ret);
}

/* Returns the allocation of unified shared memory that holds the pointer, or all zeros if there is none. */
static struct allocation find_unified(cl_context context, const void *pointer)
{
    struct allocation found;
    return allocations_find(context, pointer, &found) && found.unified_type ? found : (struct allocation){0};
}

static cl_int free_unified(cl_context context, void *pointer, bool waits)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    if (!pointer)
        return CL_SUCCESS;
    if (find_unified(context, pointer).address != (uintptr_t)pointer)
        return refuse(context, CL_INVALID_VALUE, "%p is not the start of an allocation of the context",
                      pointer);
    if (waits)
        queue_finish_all(context);
    allocations_free(context, pointer);
    return CL_SUCCESS;
}

cl_int clMemFreeINTEL(cl_context context, void *ptr)
{
    API_ENTRY();
    return free_unified(context, ptr, false);
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *ptr)
{
    API_ENTRY();
    return free_unified(context, ptr, true);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *ptr, cl_mem_info_intel param_name,
                              size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(context, OBJECT_CONTEXT));

    struct allocation found = find_unified(context, ptr);
    struct info out = {context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return info_uint(out, found.size ? found.unified_type : CL_MEM_TYPE_UNKNOWN_INTEL);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return info_pointer(out, host_pointer_at(found.address));
    case CL_MEM_ALLOC_SIZE_INTEL:     return info_size(out, found.size);
    case CL_MEM_ALLOC_DEVICE_INTEL:   return info_pointer(out, found.unified_device);
    case CL_MEM_ALLOC_FLAGS_INTEL:    return info_ulong(out, found.unified_flags);
    default:                          return info_unknown(out, param_name);
    }
}

cl_int clEnqueueMemFillINTEL(cl_command_queue command_queue, void *dst_ptr, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                             const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    TRY(validate_usm_queue(command_queue));
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_fill_pointer(command_queue, CL_COMMAND_MEMFILL_INTEL, dst_ptr, pattern, pattern_size, size,
                                waits, event);
}

cl_int clEnqueueMemsetINTEL(cl_command_queue command_queue, void *dst_ptr, cl_int value, size_t size,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    TRY(validate_usm_queue(command_queue));
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    cl_uchar byte = value;
    return enqueue_fill_pointer(command_queue, CL_COMMAND_MEMFILL_INTEL, dst_ptr, &byte, 1, size, waits,
                                event);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue command_queue, cl_bool blocking, void *dst_ptr,
                            const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                            const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    TRY(validate_usm_queue(command_queue));
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_copy_pointer(command_queue, CL_COMMAND_MEMCPY_INTEL, dst_ptr, src_ptr, size, waits,
                                blocking, event);
}

/* Shared memory migrates on use, so this command only orders others. */
cl_int clEnqueueMigrateMemINTEL(cl_command_queue command_queue, const void *ptr, size_t size,
                                cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                                const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    TRY(validate_usm_queue(command_queue));
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    TRY(validate_pointer_range(command_queue->context, ptr, size));
    TRY(validate_migration_flags(command_queue->context, flags));

    struct operation *migration = NULL;
    if (size)
        TRY(transfer_migrate_pointer(command_queue, ptr, size, flags & CL_MIGRATE_MEM_OBJECT_HOST,
                                     &migration));
    return queue_submit(command_queue, CL_COMMAND_MIGRATEMEM_INTEL, migration, waits, false, event);
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue command_queue, const void *ptr, size_t size,
                               cl_mem_advice_intel advice, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    TRY(validate_usm_queue(command_queue));
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    TRY(validate_pointer_range(command_queue->context, ptr, size));
    if (advice)
        return refuse(command_queue->context, CL_INVALID_VALUE, "the only advice is 0, not %u", advice);
    return queue_submit(command_queue, CL_COMMAND_MEMADVISE_INTEL, NULL, waits, false, event);
}
