/* The queries of kernels, their arguments, work-groups and sub-groups. */
#include "icd/info.h"
#include "runtime/program/explain.h"

#include <string.h>

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(kernel, OBJECT_KERNEL));

    struct info out = {kernel->context, param_value_size, param_value, param_value_size_ret};
    const struct kernel_description *description = kernel->description;
    bool has_source = kernel->program->origin == PROGRAM_SOURCE || kernel->program->origin == PROGRAM_LINKED;
    switch (param_name) {
    case CL_KERNEL_FUNCTION_NAME:   return info_text(out, description->name);
    case CL_KERNEL_NUM_ARGS:        return info_uint(out, description->argument_count);
    case CL_KERNEL_REFERENCE_COUNT: return info_uint(out, object_references(kernel));
    case CL_KERNEL_CONTEXT:         return info_pointer(out, kernel->context);
    case CL_KERNEL_PROGRAM:         return info_pointer(out, kernel->program);
    case CL_KERNEL_ATTRIBUTES:      return info_text(out, has_source ? description->attributes : "");
    default:                        return info_unknown(out, param_name);
    }
}

static cl_kernel_arg_address_qualifier address_qualifier(enum argument_kind kind)
{
    switch (kind) {
    case ARGUMENT_GLOBAL:
    case ARGUMENT_IMAGE:    return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ARGUMENT_CONSTANT: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ARGUMENT_LOCAL:    return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default:                return CL_KERNEL_ARG_ADDRESS_PRIVATE;
    }
}

/* The specification withholds argument information from a source that was built without
 * -cl-kernel-arg-info. */
static bool has_argument_info(cl_kernel kernel)
{
    const struct kernel_instance *instance = kernel->instances;
    while (!instance->executable)
        instance++;
    return kernel->program->origin != PROGRAM_SOURCE ||
           instance->executable->description->options.argument_info;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint arg_indx, cl_kernel_arg_info param_name,
                          size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(kernel, OBJECT_KERNEL));
    if (arg_indx >= kernel->description->argument_count)
        return refuse(kernel->context, CL_INVALID_ARG_INDEX, "kernel '%s' has no argument with index %u",
                      kernel->description->name, arg_indx);
    if (!has_argument_info(kernel))
        return refuse(kernel->context, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
                      "the program was built without -cl-kernel-arg-info");

    struct info out = {kernel->context, param_value_size, param_value, param_value_size_ret};
    const struct argument_description *argument = &kernel->description->arguments[arg_indx];
    switch (param_name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return info_uint(out, address_qualifier(argument->kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:  return info_uint(out, argument->access);
    case CL_KERNEL_ARG_TYPE_NAME:         return info_text(out, argument->type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:    return info_ulong(out, argument->qualifiers);
    case CL_KERNEL_ARG_NAME:              return info_text(out, argument->name);
    default:                              return info_unknown(out, param_name);
    }
}

/* Validates a kernel and a device, and finds the kernel's instance there. `device` may be NULL if the program
 * has only one. */
static cl_int find_instance(cl_kernel kernel, cl_device_id device, struct kernel_instance **instance)
{
    TRY(validate_object(kernel, OBJECT_KERNEL));
    if (!device && kernel->program->device_count > 1)
        return refuse(kernel->context, CL_INVALID_DEVICE, "device is NULL, but the kernel has several");
    device = device ? device : kernel->program->builds[0].device;
    TRY(validate_object(device, OBJECT_DEVICE));
    *instance = kernel_find_instance(kernel, device);
    if (!*instance)
        return refuse(kernel->context, CL_INVALID_DEVICE, "the kernel has not been built for the device");
    return CL_SUCCESS;
}

static cl_int answer_limit(struct info out, struct kernel_instance *instance, enum kernel_limit limit)
{
    uint64_t value = 0;
    TRY(kernel_limit(instance, limit, &value));
    bool is_in_bytes = limit == KERNEL_PRIVATE_SIZE || limit == KERNEL_STACK_SIZE;
    return is_in_bytes ? info_ulong(out, value) : info_size(out, value);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info param_name,
                                size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    struct kernel_instance *instance = NULL;
    TRY(find_instance(kernel, device, &instance));

    struct info out = {kernel->context, param_value_size, param_value, param_value_size_ret};
    const uint32_t *required = instance->description->required_local_size;
    uint64_t fixed = instance->description->static_local_size;
    switch (param_name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return answer_limit(out, instance, KERNEL_MAX_GROUP_SIZE);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return answer_limit(out, instance, KERNEL_GROUP_MULTIPLE);
    case CL_KERNEL_PRIVATE_MEM_SIZE:     return answer_limit(out, instance, KERNEL_PRIVATE_SIZE);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL: return answer_limit(out, instance, KERNEL_STACK_SIZE);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return info_ulong(out, fixed + MIN(kernel_place_local_arguments(kernel, NULL), UINT64_MAX - fixed));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return info_bytes(out, (size_t[]){required[0], required[1], required[2]}, 3 * sizeof(size_t));
    case CL_KERNEL_GLOBAL_WORK_SIZE:
        return refuse(kernel->context, CL_INVALID_VALUE, "the kernel is not built in");
    default: return info_unknown(out, param_name);
    }
}

static cl_int validate_explained_size(const struct kernel_instance *instance, const size_t size[3])
{
    cl_context context = instance->executable->context;
    const uint32_t *required = instance->description->required_local_size;
    uint64_t limit = device_capabilities(instance->executable->device)->target.max_group_size, count = 1;

    for (unsigned d = 0; d < 3; d++) {
        count *= MIN(size[d], limit + 1);
        if (required[0] && size[d] != required[d])
            return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                          "kernel '%s' requires a local size of %u x %u x %u", instance->description->name,
                          required[0], required[1], required[2]);
    }
    if (!count || count > limit)
        return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                      "a group has 1 to %u work-items, not %zu x %zu x %zu", (unsigned)limit, size[0],
                      size[1], size[2]);
    return CL_SUCCESS;
}

static cl_int validate_explain_request(cl_context context, struct explain_request request)
{
    if (!request.receive)
        return refuse(context, CL_INVALID_VALUE, "receive is NULL");
    if (request.width && (request.width > 64 || !is_power_of_two(request.width)))
        return refuse(context, CL_INVALID_VALUE, "width is %u, not a power of two up to 64", request.width);
    return CL_SUCCESS;
}

cl_int clExplainKernelWEFT(cl_kernel kernel, cl_device_id device, const size_t *local_work_size,
                           cl_uint width,
                           void (*receive)(const cl_explanation_weft *explanation, void *user_data),
                           void *user_data)
{
    API_ENTRY();
    struct kernel_instance *instance = NULL;
    TRY(find_instance(kernel, device, &instance));
    struct explain_request request = {local_work_size, width, receive, user_data};
    TRY(validate_explain_request(kernel->context, request));
    if (local_work_size)
        TRY(validate_explained_size(instance, local_work_size));
    return explain_kernel(instance, request);
}

cl_int clExplainSavedVariantWEFT(cl_context context, cl_device_id device, const char *path, cl_uint width,
                                 void (*receive)(const cl_explanation_weft *explanation, void *user_data),
                                 void *user_data)
{
    API_ENTRY();
    struct explain_request request = {NULL, width, receive, user_data};
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_context_device(context, device));
    TRY(validate_explain_request(context, request));
    if (!path)
        return refuse(context, CL_INVALID_VALUE, "path is NULL");
    return explain_saved_variant(context, device, path, request);
}

/* ---- Sub-groups ---- */

/* Work-items form sub-groups in the order of their linear ids, and all but the last have the kernel's size.
 */

struct query_input {
    const void *value;
    size_t size;
};

static size_t sub_group_size(const struct kernel_instance *instance)
{
    return kernel_sub_group_size(instance->description,
                                 &device_capabilities(instance->executable->device)->target);
}

static cl_int answer_for_local_size(struct info out, const struct kernel_instance *instance,
                                    cl_kernel_sub_group_info name, struct query_input input)
{
    size_t sizes[3] = {1, 1, 1};
    if (!input.value || !input.size || input.size > sizeof sizes || input.size % sizeof(size_t))
        return refuse(out.context, CL_INVALID_VALUE, "input_value is not a local size of 1 to 3 dimensions");
    memcpy(sizes, input.value, input.size);

    size_t item_count = sizes[0] * sizes[1] * sizes[2], size = sub_group_size(instance);
    return info_size(out, name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE ? divide_up(item_count, size) : size);
}

static cl_int answer_for_count(struct info out, struct kernel_instance *instance, struct query_input input)
{
    size_t count = 0, sizes[3] = {0};
    if (!input.value || input.size != sizeof count)
        return refuse(out.context, CL_INVALID_VALUE, "input_value is not a number of sub-groups");
    memcpy(&count, input.value, sizeof count);

    uint64_t max_group_size = 0;
    TRY(kernel_limit(instance, KERNEL_MAX_GROUP_SIZE, &max_group_size));
    if (count && count <= max_group_size / sub_group_size(instance)) {
        sizes[0] = count * sub_group_size(instance);
        sizes[1] = sizes[2] = 1;
    }
    size_t dimensions = out.capacity / sizeof(size_t);
    return info_bytes(out, sizes, (dimensions && dimensions < 3 ? dimensions : 3) * sizeof(size_t));
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info param_name,
                               size_t input_value_size, const void *input_value, size_t param_value_size,
                               void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    struct kernel_instance *instance = NULL;
    TRY(find_instance(kernel, device, &instance));

    struct info out = {kernel->context, param_value_size, param_value, param_value_size_ret};
    struct query_input input = {input_value, input_value_size};
    uint64_t max_group_size = 0;
    switch (param_name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        return answer_for_local_size(out, instance, param_name, input);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: return answer_for_count(out, instance, input);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        TRY(kernel_limit(instance, KERNEL_MAX_GROUP_SIZE, &max_group_size));
        return info_size(out, divide_up(max_group_size, sub_group_size(instance)));
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return info_size(out, instance->description->required_sub_groups);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
        return info_size(out, instance->description->requires_sub_group_size ? sub_group_size(instance) : 0);
    default: return info_unknown(out, param_name);
    }
}
