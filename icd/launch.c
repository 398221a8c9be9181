/* The entry points that launch kernels. */
#include "runtime/program/launch.h"

#include "icd/operations.h"

#include <inttypes.h>
#include <string.h>

/* A launch as the application describes it. */
struct launch_call {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *size, *local_size;
};

static cl_int validate_kernel(const struct launch_call *call, struct kernel_instance **instance)
{
    cl_kernel kernel = call->kernel;
    cl_context context = call->queue->context;
    if (!object_is(kernel, OBJECT_KERNEL))
        return refuse(context, CL_INVALID_KERNEL, "the handle is not a kernel");
    if (kernel->context != context)
        return refuse(context, CL_INVALID_CONTEXT, "the kernel and the queue belong to different contexts");

    const struct kernel_description *description = kernel->description;
    *instance = kernel_find_instance(kernel, call->queue->device);
    if (!*instance)
        return refuse(context, CL_INVALID_PROGRAM_EXECUTABLE,
                      "kernel '%s' has not been built for the queue's device", description->name);
    for (uint32_t i = 0; i < description->argument_count; i++)
        if (!kernel->arguments[i].is_set)
            return refuse(context, CL_INVALID_KERNEL_ARGS,
                          "argument %u ('%s') of kernel '%s' has not been set", i,
                          description->arguments[i].name, description->name);
    return CL_SUCCESS;
}

/* Validates and reads the global range. A NULL global size gives an empty range. */
static cl_int read_range(const struct launch_call *call, struct launch_range *range)
{
    cl_context context = call->queue->context;
    if (call->dimensions < 1 || call->dimensions > 3)
        return refuse(context, CL_INVALID_WORK_DIMENSION, "work_dim is %u, not 1, 2 or 3", call->dimensions);

    *range = (struct launch_range){.dimensions = call->dimensions, .size = {1, 1, 1}};
    uint64_t item_count = 1;
    for (cl_uint d = 0; d < call->dimensions; d++) {
        range->size[d] = call->size ? call->size[d] : 0;
        range->offset[d] = call->offset ? call->offset[d] : 0;
        if (range->offset[d] > SIZE_MAX - range->size[d])
            return refuse(context, CL_INVALID_GLOBAL_OFFSET, "offset plus size overflows in dimension %u", d);
        if (__builtin_mul_overflow(item_count, range->size[d], &item_count))
            return refuse(context, CL_INVALID_GLOBAL_WORK_SIZE, "the range has 2^64 work-items or more");
    }
    return CL_SUCCESS;
}

static cl_int validate_group_size(const struct launch_call *call, const size_t local[3])
{
    uint64_t limit = device_capabilities(call->queue->device)->target.max_group_size, item_count = 1;
    for (unsigned d = 0; d < 3; d++)
        item_count *= MIN(local[d], limit + 1);
    if (!item_count || item_count > limit)
        return refuse(call->queue->context, CL_INVALID_WORK_GROUP_SIZE,
                      "kernel '%s' takes groups of 1 to %" PRIu64 " work-items, not %zu x %zu x %zu",
                      call->kernel->description->name, limit, local[0], local[1], local[2]);
    return CL_SUCCESS;
}

static cl_int validate_local_size(const struct launch_call *call, const struct kernel_instance *instance,
                                  const struct launch_range *range, const size_t local[3])
{
    cl_context context = call->queue->context;
    const struct device_capabilities *device = device_capabilities(call->queue->device);
    const struct kernel_description *kernel = instance->description;
    const uint32_t *required = kernel->required_local_size;

    if (required[0] && (local[0] != required[0] || local[1] != required[1] || local[2] != required[2]))
        return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                      "kernel '%s' requires a local size of %u x %u x %u", kernel->name, required[0],
                      required[1], required[2]);
    for (unsigned d = 0; d < 3; d++)
        if (local[d] > device->max_local_size[d] && device->max_local_size[d] < device->target.max_group_size)
            return refuse(context, CL_INVALID_WORK_ITEM_SIZE,
                          "the local size in dimension %u is %zu; the most is %u", d, local[d],
                          device->max_local_size[d]);
    TRY(validate_group_size(call, local));
    uint32_t sub_group_size = kernel_sub_group_size(kernel, &device->target);
    if (kernel->required_sub_groups &&
        divide_up(local[0] * local[1] * local[2], sub_group_size) != kernel->required_sub_groups)
        return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                      "kernel '%s' requires %u sub-groups of %u in a group", kernel->name,
                      kernel->required_sub_groups, sub_group_size);
    for (unsigned d = 0; d < 3 && kernel->needs_uniform_groups; d++)
        if (range->size[d] % local[d])
            return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                          "the local size %zu does not divide the global size %" PRIu64
                          " in dimension %u, as kernel '%s' needs"
                          " unless it is built with -cl-std=CL2.0 or later",
                          local[d], range->size[d], d, kernel->name);
    return CL_SUCCESS;
}

/* Gives the local size that the kernel's attributes require, or zeros if they require none. */
static void required_local_size(cl_command_queue queue, const struct kernel_description *kernel,
                                uint32_t size[3])
{
    memcpy(size, kernel->required_local_size, sizeof kernel->required_local_size);
    if (size[0] || !kernel->required_sub_groups)
        return;
    size[0] = kernel->required_sub_groups *
              kernel_sub_group_size(kernel, &device_capabilities(queue->device)->target);
    size[1] = size[2] = 1;
}

/* Validates and sets the range's local size. It stays zeros if neither the call nor the kernel names one. */
static cl_int read_local_size(const struct launch_call *call, const struct kernel_instance *instance,
                              struct launch_range *range)
{
    uint32_t required[3];
    required_local_size(call->queue, instance->description, required);
    if ((!call->local_size && !required[0]) || launch_range_is_empty(range))
        return CL_SUCCESS;

    size_t local[3];
    for (cl_uint d = 0; d < 3; d++) {
        if (call->local_size)
            local[d] = d < call->dimensions ? call->local_size[d] : 1;
        else
            local[d] = required[d];
        range->local_size[d] = local[d];
    }
    return validate_local_size(call, instance, range, local);
}

static cl_int read_launch(const struct launch_call *call, bool may_defer, struct operation **operation)
{
    struct kernel_instance *instance = NULL;
    struct launch_range range;

    TRY(validate_kernel(call, &instance));
    TRY(read_range(call, &range));
    TRY(read_local_size(call, instance, &range));
    return launch_create(call->queue, call->kernel, instance, &range, may_defer, operation);
}

cl_int build_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *global_offset,
                    const size_t *global_size, const size_t *local_size, struct operation **operation)
{
    struct launch_call call = {queue, kernel, dimensions, global_offset, global_size, local_size};
    return read_launch(&call, false, operation);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct operation *operation = NULL;

    TRY(validate_enqueue(command_queue, waits));
    struct launch_call call = {command_queue,      kernel,           work_dim,
                               global_work_offset, global_work_size, local_work_size};
    TRY(read_launch(&call, true, &operation));
    return queue_submit(command_queue, CL_COMMAND_NDRANGE_KERNEL, operation, waits, false, event);
}

cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel, cl_uint num_events_in_wait_list,
                     const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct operation *operation = NULL;
    const size_t one = 1;

    TRY(validate_enqueue(command_queue, waits));
    TRY(read_launch(&(struct launch_call){command_queue, kernel, 1, NULL, &one, &one}, true, &operation));
    return queue_submit(command_queue, CL_COMMAND_TASK, operation, waits, false, event);
}

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                                         const size_t *global_work_offset, const size_t *global_work_size,
                                         size_t *suggested_local_work_size)
{
    API_ENTRY();
    struct launch_call call = {command_queue, kernel, work_dim, global_work_offset, global_work_size, NULL};
    struct kernel_instance *instance = NULL;
    struct launch_range range;

    TRY(validate_enqueue(command_queue, (struct event_list){0}));
    TRY(validate_kernel(&call, &instance));
    TRY(read_range(&call, &range));
    if (launch_range_is_empty(&range))
        return refuse(kernel->context, CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is NULL or has a 0");
    if (!suggested_local_work_size)
        return refuse(kernel->context, CL_INVALID_VALUE, "suggested_local_work_size is NULL");

    required_local_size(command_queue, instance->description, range.local_size);
    if (!range.local_size[0])
        TRY(launch_suggest_local_size(command_queue, kernel, instance, &range));
    for (cl_uint d = 0; d < work_dim; d++)
        suggested_local_work_size[d] = range.local_size[d];
    return CL_SUCCESS;
}
