/* The entry points that make buffers, and those that all memory objects share. */
#include "icd/external_memory.h"
#include "icd/info.h"
#include "runtime/memory/mapping.h"
#include "runtime/memory/transfer.h"

static cl_int validate_size(cl_context context, size_t size, const void *host_pointer)
{
    TRY(validate_allocation_size(context, size, context_max_allocation(context)));
    if (host_pointer && allocations_range_overruns(context, host_pointer, size))
        return refuse(context, CL_INVALID_BUFFER_SIZE,
                      "the buffer is larger than the allocation at host_ptr");
    return CL_SUCCESS;
}

static cl_int create_buffer(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                            size_t size, void *host_pointer, cl_mem *buffer)
{
    struct memory_request request = {
        .type = CL_MEM_OBJECT_BUFFER,
        .flags = flags ? flags : CL_MEM_READ_WRITE,
        .size = size,
        .host_pointer = host_pointer,
        .properties = properties,
    };
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(read_memory_properties(context, &request));
    TRY(validate_memory_flags(context, flags, host_pointer));
    TRY(validate_size(context, size, host_pointer));
    return memory_create(context, &request, buffer);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_mem buffer = NULL;
    set_status(errcode_ret, create_buffer(context, properties, flags, size, host_ptr, &buffer));
    return buffer;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    API_ENTRY();
    cl_mem buffer = NULL;
    set_status(errcode_ret, create_buffer(context, NULL, flags, size, host_ptr, &buffer));
    return buffer;
}

static cl_int create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *region, cl_mem *buffer)
{
    TRY(validate_object(parent, OBJECT_MEMORY));
    cl_context context = parent->context;
    if (parent->type != CL_MEM_OBJECT_BUFFER || parent->parent)
        return refuse(context, CL_INVALID_MEM_OBJECT, "only a whole buffer can have sub-buffers");
    TRY(inherit_memory_flags(parent, &flags));
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return refuse(context, CL_INVALID_VALUE,
                      "a sub-buffer needs CL_BUFFER_CREATE_TYPE_REGION and a region");
    if (!region->size)
        return refuse(context, CL_INVALID_BUFFER_SIZE, "the size is 0");
    if (region->size > parent->size || region->origin > parent->size - region->size)
        return refuse(context, CL_INVALID_VALUE, "%zu bytes at offset %zu do not fit in a buffer of %zu",
                      region->size, region->origin, parent->size);
    if (region->origin % MEMORY_ALIGNMENT)
        return refuse(context, CL_MISALIGNED_SUB_BUFFER_OFFSET, "offset %zu is not a multiple of %d",
                      region->origin, MEMORY_ALIGNMENT);

    struct memory_request request = {.type = CL_MEM_OBJECT_BUFFER,
                                     .flags = flags,
                                     .size = region->size,
                                     .parent = parent,
                                     .offset = region->origin};
    return memory_create(context, &request, buffer);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type buffer_create_type,
                         const void *buffer_create_info, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_mem sub_buffer = NULL;
    set_status(errcode_ret,
               create_sub_buffer(buffer, flags, buffer_create_type, buffer_create_info, &sub_buffer));
    return sub_buffer;
}

cl_int clRetainMemObject(cl_mem memobj)
{
    API_ENTRY();
    return retain_handle(memobj, OBJECT_MEMORY);
}

cl_int clReleaseMemObject(cl_mem memobj)
{
    API_ENTRY();
    return release_handle(memobj, OBJECT_MEMORY);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memobj, void(CL_CALLBACK *pfn_notify)(cl_mem, void *),
                                        void *user_data)
{
    API_ENTRY();
    TRY(validate_object(memobj, OBJECT_MEMORY));
    return add_destructor(memobj->context, &memobj->destructors, (destructor_function)pfn_notify, user_data);
}

static bool uses_svm_pointer(cl_mem memory)
{
    struct allocation allocation;
    return memory->host_pointer && allocations_find(memory->context, memory->host_pointer, &allocation) &&
           !allocation.buffer && !allocation.unified_type;
}

static cl_int info_device_addresses(struct info out, cl_mem memory)
{
    cl_context context = memory->context;
    if (!memory->has_device_address)
        return refuse(context, CL_INVALID_OPERATION,
                      "the buffer was made without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
    TRY(info_reserve(out, context->device_count * sizeof(uint64_t)));
    for (cl_uint i = 0; out.value && i < context->device_count; i++)
        TRY(memory_address(memory, context->devices[i], (uint64_t *)out.value + i));
    return CL_SUCCESS;
}

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info param_name, size_t param_value_size, void *param_value,
                          size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(memobj, OBJECT_MEMORY));

    struct info out = {memobj->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_MEM_TYPE:                 return info_uint(out, memobj->type);
    case CL_MEM_FLAGS:                return info_ulong(out, memobj->flags);
    case CL_MEM_SIZE:                 return info_size(out, memobj->size);
    case CL_MEM_HOST_PTR:             return info_pointer(out, memobj->host_pointer);
    case CL_MEM_MAP_COUNT:            return info_uint(out, mapping_count(memobj));
    case CL_MEM_REFERENCE_COUNT:      return info_uint(out, object_references(memobj));
    case CL_MEM_CONTEXT:              return info_pointer(out, memobj->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return info_pointer(out, memobj->parent);
    case CL_MEM_OFFSET:               return info_size(out, memobj->type == CL_MEM_OBJECT_BUFFER ? memobj->origin : 0);
    case CL_MEM_USES_SVM_POINTER:     return info_uint(out, uses_svm_pointer(memobj));
    case CL_MEM_DEVICE_ADDRESS_EXT:   return info_device_addresses(out, memobj);
    case CL_MEM_PROPERTIES:
        return info_bytes(out, memobj->properties, memobj->property_count * sizeof *memobj->properties);
    default: return info_unknown(out, param_name);
    }
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void *mapped_ptr,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    TRY(validate_memory(command_queue, memobj));
    return mapping_close(command_queue, memobj, mapped_ptr, waits, event);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem *mem_objects, cl_mem_migration_flags flags,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    if (!num_mem_objects || !mem_objects)
        return refuse(command_queue->context, CL_INVALID_VALUE, "no memory object is given");
    for (cl_uint i = 0; i < num_mem_objects; i++)
        TRY(validate_memory(command_queue, mem_objects[i]));
    TRY(validate_migration_flags(command_queue->context, flags));

    struct operation *operation = NULL;
    TRY(transfer_migrate(command_queue, mem_objects, num_mem_objects, flags, &operation));
    return queue_submit(command_queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, operation, waits, false, event);
}
