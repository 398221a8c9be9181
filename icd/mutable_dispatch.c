/* The entry points that record launches in a command buffer, and change them. */
#include "icd/command_buffer.h"
#include "icd/info.h"
#include "icd/kernel.h"
#include "icd/operations.h"
#include "icd/properties.h"
#include "runtime/program/kernel.h"

#include <stdlib.h>
#include <string.h>

/* ---- Parameters ---- */

static void change_range(struct launch_parameters *parameters, const size_t *offset, const size_t *size,
                         const size_t *local)
{
    size_t bytes = parameters->dimensions * sizeof(size_t);
    if (offset)
        memcpy(parameters->offset, offset, bytes);
    if (size)
        memcpy(parameters->size, size, bytes);
    if (local)
        memcpy(parameters->local_size, local, bytes);
    parameters->has_local_size |= local != NULL;
}

static cl_int clone_privately(cl_kernel kernel, cl_kernel *clone)
{
    TRY(kernel_clone(kernel, clone));
    object_keep_private(&(*clone)->object);
    return CL_SUCCESS;
}

static bool has_all_arguments(cl_kernel kernel)
{
    for (uint32_t i = 0; i < kernel->description->argument_count; i++)
        if (!kernel->arguments[i].is_set)
            return false;
    return true;
}

/* Builds the launch's operation. It leaves `operation` unset if arguments are missing that an update may
 * still supply. */
static cl_int build_operation(cl_mutable_command_khr launch, const struct launch_parameters *parameters,
                              struct operation **operation)
{
    if (launch->buffer->flags & CL_COMMAND_BUFFER_MUTABLE_KHR &&
        launch->updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR && !has_all_arguments(parameters->arguments))
        return CL_SUCCESS;
    return build_launch(launch->buffer->queue, parameters->arguments, parameters->dimensions,
                        parameters->offset, parameters->size,
                        parameters->has_local_size ? parameters->local_size : NULL, operation);
}

/* ---- Recording ---- */

static cl_int read_properties(cl_mutable_command_khr launch, const cl_command_properties_khr *properties)
{
    cl_context context = launch->buffer->context;
    struct property known[] = {
        {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, .bits = MUTABLE_FIELDS, .value = MUTABLE_FIELDS},
        {CL_MUTABLE_DISPATCH_ASSERTS_KHR, .bits = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR},
    };
    TRY(properties_parse(context, properties, known, COUNT_OF(known), CL_INVALID_VALUE));
    if ((known[1].value || launch->buffer->asserts) && !launch->parameters.has_local_size)
        return refuse(context, CL_INVALID_VALUE,
                      "an assertion on the number of work-groups needs a local size");
    launch->updatable = known[0].value;
    launch->property_count = properties_copy(launch->properties, properties);
    return CL_SUCCESS;
}

static cl_int validate_launch(cl_command_buffer_khr buffer, cl_kernel kernel, cl_uint dimensions)
{
    TRY(validate_object(kernel, OBJECT_KERNEL));
    if (kernel->context != buffer->context)
        return refuse(buffer->context, CL_INVALID_CONTEXT, "the kernel is of another context");
    if (dimensions < 1 || dimensions > 3)
        return refuse(buffer->context, CL_INVALID_WORK_DIMENSION, "work_dim is %u, not 1, 2 or 3",
                      dimensions);
    return CL_SUCCESS;
}

/* Appends a copy of `model` to its command buffer. It takes ownership of the model's clone of the kernel even
 * when it fails. */
static cl_int append_launch(cl_mutable_command_khr model, cl_sync_point_khr *sync_point,
                            cl_mutable_command_khr *handle)
{
    struct operation *operation = NULL;
    cl_mutable_command_khr launch = malloc(sizeof *launch);
    cl_int status = launch ? build_operation(model, &model->parameters, &operation)
                           : refuse_no_memory(model->buffer->context);
    if (status != CL_SUCCESS) {
        object_unref_internal(model->parameters.arguments);
        free(launch);
        return status;
    }

    *launch = *model;
    launch->self = launch;
    object_ref_internal(launch->kernel);
    TRY(command_buffer_append(model->buffer, operation, launch, sync_point));
    if (handle)
        *handle = launch;
    return CL_SUCCESS;
}

cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                 const cl_command_properties_khr *properties, cl_kernel kernel,
                                 cl_uint work_dim, const size_t *global_work_offset,
                                 const size_t *global_work_size, const size_t *local_work_size,
                                 cl_uint num_sync_points_in_wait_list,
                                 const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                                 cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    TRY(validate_recording(command_buffer, command_queue, waits));
    TRY(validate_launch(command_buffer, kernel, work_dim));

    struct _cl_mutable_command_khr model = {
        .buffer = command_buffer, .kernel = kernel, .parameters.dimensions = work_dim};
    change_range(&model.parameters, global_work_offset, global_work_size, local_work_size);
    TRY(read_properties(&model, properties));
    TRY(clone_privately(kernel, &model.parameters.arguments));
    return append_launch(&model, sync_point, mutable_handle);
}

/* ---- Updating ---- */

static bool is_launch(cl_mutable_command_khr launch)
{
    return launch && launch->self == launch;
}

static cl_int validate_change(cl_command_buffer_khr buffer, const cl_mutable_dispatch_config_khr *change)
{
    cl_context context = buffer->context;
    cl_mutable_command_khr launch = change->command;
    if (!is_launch(launch) || launch->buffer != buffer)
        return refuse(context, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is not of this command buffer");
    if (change->work_dim && change->work_dim != launch->parameters.dimensions)
        return refuse(context, CL_INVALID_OPERATION, "the number of dimensions cannot change");

    cl_mutable_dispatch_fields_khr fields =
        (change->global_work_offset ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
        (change->global_work_size ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
        (change->local_work_size ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
        (change->num_args || change->num_svm_args ? CL_MUTABLE_DISPATCH_ARGUMENTS_KHR : 0) |
        (change->num_exec_infos ? CL_MUTABLE_DISPATCH_EXEC_INFO_KHR : 0);
    if (fields & ~launch->updatable)
        return refuse(context, CL_INVALID_OPERATION, "a field changes that was not recorded as updatable");
    if (!change->arg_list != !change->num_args || !change->arg_svm_list != !change->num_svm_args ||
        !change->exec_info_list != !change->num_exec_infos)
        return refuse(context, CL_INVALID_VALUE, "a list of changes and its length must be given together");
    return CL_SUCCESS;
}

static cl_int change_arguments(cl_kernel kernel, const cl_mutable_dispatch_config_khr *change)
{
    for (cl_uint i = 0; i < change->num_args; i++) {
        cl_mutable_dispatch_arg_khr argument = change->arg_list[i];
        TRY(set_kernel_argument(kernel, argument.arg_index, argument.arg_size, argument.arg_value));
    }
    for (cl_uint i = 0; i < change->num_svm_args; i++)
        TRY(set_kernel_svm_argument(kernel, change->arg_svm_list[i].arg_index,
                                    change->arg_svm_list[i].arg_value));
    for (cl_uint i = 0; i < change->num_exec_infos; i++) {
        cl_mutable_dispatch_exec_info_khr info = change->exec_info_list[i];
        TRY(set_kernel_exec_info(kernel, info.param_name, info.param_value_size, info.param_value));
    }
    return CL_SUCCESS;
}

static bool is_uniform(const struct launch_parameters *parameters)
{
    for (cl_uint d = 0; d < parameters->dimensions; d++)
        if (parameters->local_size[d] && parameters->size[d] % parameters->local_size[d])
            return false;
    return true;
}

static cl_int draft_change(const cl_mutable_dispatch_config_khr *change)
{
    cl_mutable_command_khr launch = change->command;
    struct launch_parameters *draft = &launch->draft;
    if (!draft->arguments) {
        cl_kernel clone = NULL;
        TRY(clone_privately(launch->parameters.arguments, &clone));
        *draft = launch->parameters;
        draft->arguments = clone;
    }
    change_range(draft, change->global_work_offset, change->global_work_size, change->local_work_size);
    return change_arguments(draft->arguments, change);
}

static cl_int build_draft(cl_mutable_command_khr launch)
{
    if (!launch->draft_operation)
        TRY(build_operation(launch, &launch->draft, &launch->draft_operation));
    if (is_uniform(&launch->draft) != is_uniform(&launch->parameters))
        return refuse(launch->buffer->context, CL_INVALID_OPERATION,
                      "whether the groups are uniform cannot change");
    return CL_SUCCESS;
}

/* Applies all the changes or none: each launch is first changed in a draft, and the drafts are committed only
 * if all are valid. */
static cl_int apply_changes(cl_command_buffer_khr buffer,
                            const cl_mutable_dispatch_config_khr *const *changes, cl_uint count)
{
    cl_int status = CL_SUCCESS;
    mutex_lock(&buffer->lock);
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = draft_change(changes[i]);
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = build_draft(changes[i]->command);
    for (cl_uint i = 0; i < count; i++)
        (status == CL_SUCCESS ? command_buffer_commit : command_buffer_discard)(changes[i]->command);
    mutex_unlock(&buffer->lock);
    return status;
}

cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr command_buffer, cl_uint num_configs,
                                  const cl_command_buffer_update_type_khr *config_types, const void **configs)
{
    API_ENTRY();
    TRY(validate_object(command_buffer, OBJECT_COMMAND_BUFFER));
    cl_context context = command_buffer->context;
    if (!command_buffer->is_finalized || !(command_buffer->flags & CL_COMMAND_BUFFER_MUTABLE_KHR))
        return refuse(context, CL_INVALID_OPERATION, "the command buffer is not both mutable and finalised");
    if (!config_types != !num_configs || !configs != !num_configs)
        return refuse(context, CL_INVALID_VALUE,
                      "num_configs, config_types and configs must be given together");
    for (cl_uint i = 0; i < num_configs; i++) {
        if (config_types[i] != CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR || !configs[i])
            return refuse(context, CL_INVALID_VALUE, "configuration %u is NULL or of an unknown type", i);
        TRY(validate_change(command_buffer, configs[i]));
    }
    return apply_changes(command_buffer, (const cl_mutable_dispatch_config_khr *const *)configs, num_configs);
}

cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr command, cl_mutable_command_info_khr param_name,
                                  size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    if (!is_launch(command))
        return refuse(NULL, CL_INVALID_MUTABLE_COMMAND_KHR, "%p is no mutable command", (void *)command);

    const struct launch_parameters *parameters = &command->parameters;
    size_t range_size = parameters->dimensions * sizeof(size_t);
    struct info out = {command->buffer->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:       return info_pointer(out, command->buffer->queue);
    case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:      return info_pointer(out, command->buffer);
    case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR:        return info_uint(out, CL_COMMAND_NDRANGE_KERNEL);
    case CL_MUTABLE_DISPATCH_KERNEL_KHR:             return info_pointer(out, command->kernel);
    case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR:         return info_uint(out, parameters->dimensions);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: return info_bytes(out, parameters->offset, range_size);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR:   return info_bytes(out, parameters->size, range_size);
    case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR:    return info_bytes(out, parameters->local_size, range_size);
    case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR:
        return info_bytes(out, command->properties, command->property_count * sizeof *command->properties);
    default: return info_unknown(out, param_name);
    }
}
