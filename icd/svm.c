/* The entry points for shared virtual memory. The host and the devices reach it at one address, so mapping
 * and migrating it only order commands and move its pages ahead of their use. */
#include "icd/operations.h"
#include "runtime/command/host_call.h"
#include "runtime/memory/transfer.h"

#include <inttypes.h>

enum { MAX_ALIGNMENT = 1 << 21 };

static cl_int validate_has_svm(cl_command_queue queue)
{
    if (!device_capabilities(queue->device)->svm)
        return refuse(queue->context, CL_INVALID_OPERATION,
                      "the queue's device has no shared virtual memory");
    return CL_SUCCESS;
}

static cl_int allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment,
                       void **pointer)
{
    const cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    bool is_fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER, has_atomics = flags & CL_MEM_SVM_ATOMICS;

    TRY(validate_object(context, OBJECT_CONTEXT));
    if (flags & ~(access | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) ||
        __builtin_popcountll(flags & access) > 1 || (has_atomics && !is_fine))
        return refuse(context, CL_INVALID_VALUE, "0x%" PRIx64 " are not SVM flags that go together", flags);
    if (((is_fine ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) |
         (has_atomics ? CL_DEVICE_SVM_ATOMICS : 0)) &
        ~context_svm(context))
        return refuse(context, CL_INVALID_VALUE, "a device of the context lacks this kind of SVM");
    TRY(validate_allocation_size(context, size, context_max_allocation(context)));
    if (alignment && (!is_power_of_two(alignment) || alignment > MAX_ALIGNMENT))
        return refuse(context, CL_INVALID_VALUE, "an alignment is a power of two up to %d, not %u",
                      MAX_ALIGNMENT, alignment);
    return allocations_allocate(context, (struct allocation){.size = size, .kind = MEMORY_SHARED}, alignment,
                                pointer);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    API_ENTRY();
    void *pointer = NULL;
    allocate(context, flags, size, alignment, &pointer);
    return pointer;
}

void clSVMFree(cl_context context, void *svm_pointer)
{
    API_ENTRY();
    if (validate_object(context, OBJECT_CONTEXT) == CL_SUCCESS && svm_pointer &&
        !allocations_free(context, svm_pointer))
        report_error(context, CL_INVALID_VALUE, "%p is not the start of an allocation of the context",
                     svm_pointer);
}

cl_int clEnqueueSVMFree(cl_command_queue command_queue, cl_uint num_svm_pointers, void *svm_pointers[],
                        free_function pfn_free_func, void *user_data, cl_uint num_events_in_wait_list,
                        const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    TRY(validate_has_svm(command_queue));
    TRY(validate_list(command_queue->context, CL_INVALID_VALUE, "svm_pointers", (void *)svm_pointers,
                      num_svm_pointers));

    struct operation *operation = NULL;
    TRY(host_call_free(command_queue, svm_pointers, num_svm_pointers, pfn_free_func, user_data, &operation));
    return queue_submit(command_queue, CL_COMMAND_SVM_FREE, operation, waits, false, event);
}

cl_int build_copy_pointer(cl_command_queue queue, void *to, const void *from, size_t size,
                          struct operation **operation)
{
    TRY(validate_has_svm(queue));
    TRY(validate_pointer_range(queue->context, to, size));
    TRY(validate_pointer_range(queue->context, from, size));
    if ((uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size)
        return refuse(queue->context, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    return transfer_copy(queue, memory_ref_at(to), memory_ref_at(from), extent_linear(size), operation);
}

cl_int enqueue_copy_pointer(cl_command_queue queue, cl_command_type type, void *to, const void *from,
                            size_t size, struct event_list waits, bool blocking, cl_event *event)
{
    struct operation *operation = NULL;
    TRY(validate_enqueue(queue, waits));
    TRY(build_copy_pointer(queue, to, from, size, &operation));
    return queue_submit(queue, type, operation, waits, blocking, event);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void *dst_ptr,
                          const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_copy_pointer(command_queue, CL_COMMAND_SVM_MEMCPY, dst_ptr, src_ptr, size, waits,
                                blocking_copy, event);
}

cl_int build_fill_pointer(cl_command_queue queue, void *pointer, const void *pattern, size_t pattern_size,
                          size_t size, struct operation **operation)
{
    TRY(validate_has_svm(queue));
    TRY(validate_pointer_range(queue->context, pointer, size));
    TRY(validate_pattern(queue->context, pattern, pattern_size, (uintptr_t)pointer, size));
    return transfer_fill(queue, memory_ref_at(pointer), extent_linear(size), pattern, pattern_size,
                         operation);
}

cl_int enqueue_fill_pointer(cl_command_queue queue, cl_command_type type, void *pointer, const void *pattern,
                            size_t pattern_size, size_t size, struct event_list waits, cl_event *event)
{
    struct operation *operation = NULL;
    TRY(validate_enqueue(queue, waits));
    TRY(build_fill_pointer(queue, pointer, pattern, pattern_size, size, &operation));
    return queue_submit(queue, type, operation, waits, false, event);
}

cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void *svm_ptr, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_fill_pointer(command_queue, CL_COMMAND_SVM_MEMFILL, svm_ptr, pattern, pattern_size, size,
                                waits, event);
}

cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
                       void *svm_ptr, size_t size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    TRY(validate_has_svm(command_queue));
    TRY(validate_pointer_range(command_queue->context, svm_ptr, size));
    TRY(validate_map_flags_alone(command_queue->context, flags));
    if (!size)
        return refuse(command_queue->context, CL_INVALID_VALUE, "the size is 0");

    struct operation *migration = NULL;
    TRY(transfer_migrate_pointer(command_queue, svm_ptr, size, true, &migration));
    if (migration)
        allocations_note_map(command_queue->context, svm_ptr, size);
    return queue_submit(command_queue, CL_COMMAND_SVM_MAP, migration, waits, blocking_map, event);
}

cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void *svm_ptr, cl_uint num_events_in_wait_list,
                         const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    TRY(validate_has_svm(command_queue));
    TRY(validate_pointer_range(command_queue->context, svm_ptr, 0));

    struct operation *migration = NULL;
    size_t size = allocations_note_unmap(command_queue->context, svm_ptr);
    if (size)
        TRY(transfer_migrate_pointer(command_queue, svm_ptr, size, false, &migration));
    return queue_submit(command_queue, CL_COMMAND_SVM_UNMAP, migration, waits, false, event);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue command_queue, cl_uint num_svm_pointers,
                              const void **svm_pointers, const size_t *sizes, cl_mem_migration_flags flags,
                              cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                              cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    TRY(validate_has_svm(command_queue));
    if (!num_svm_pointers || !svm_pointers)
        return refuse(command_queue->context, CL_INVALID_VALUE, "no pointer is given");
    for (cl_uint i = 0; i < num_svm_pointers; i++)
        TRY(validate_pointer_range(command_queue->context, svm_pointers[i], sizes ? sizes[i] : 0));
    TRY(validate_migration_flags(command_queue->context, flags));

    struct operation *migrations = NULL;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < num_svm_pointers && status == CL_SUCCESS; i++)
        status = transfer_migrate_pointer(command_queue, svm_pointers[i], sizes ? sizes[i] : 0,
                                          flags & CL_MIGRATE_MEM_OBJECT_HOST, &migrations);
    TRY(operation_deliver(migrations, status, &migrations));
    return queue_submit(command_queue, CL_COMMAND_SVM_MIGRATE_MEM, migrations, waits, false, event);
}
