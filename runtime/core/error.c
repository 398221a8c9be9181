/* Formats error messages and sends them to the log, the findings and the context's callback. */
#include "runtime/core/error.h"

#include "base/log.h"
#include "runtime/check/findings.h"
#include "runtime/core/context.h"

#include <CL/cl_gl.h>
#include <stdio.h>
#include <string.h>

enum { MAX_MESSAGE = 1024 };

_Thread_local const char *report_entry_point;

#define NAMED(error) {error, #error}

static const struct {
    cl_int error;
    const char *name;
} error_names[] = {
    NAMED(CL_DEVICE_NOT_FOUND),
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
    NAMED(CL_MEM_COPY_OVERLAP),
    NAMED(CL_IMAGE_FORMAT_MISMATCH),
    NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_MAP_FAILURE),
    NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_COMPILE_PROGRAM_FAILURE),
    NAMED(CL_LINKER_NOT_AVAILABLE),
    NAMED(CL_LINK_PROGRAM_FAILURE),
    NAMED(CL_DEVICE_PARTITION_FAILED),
    NAMED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
    NAMED(CL_INVALID_VALUE),
    NAMED(CL_INVALID_DEVICE_TYPE),
    NAMED(CL_INVALID_PLATFORM),
    NAMED(CL_INVALID_DEVICE),
    NAMED(CL_INVALID_CONTEXT),
    NAMED(CL_INVALID_QUEUE_PROPERTIES),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_HOST_PTR),
    NAMED(CL_INVALID_MEM_OBJECT),
    NAMED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    NAMED(CL_INVALID_IMAGE_SIZE),
    NAMED(CL_INVALID_SAMPLER),
    NAMED(CL_INVALID_BINARY),
    NAMED(CL_INVALID_BUILD_OPTIONS),
    NAMED(CL_INVALID_PROGRAM),
    NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
    NAMED(CL_INVALID_KERNEL_NAME),
    NAMED(CL_INVALID_KERNEL_DEFINITION),
    NAMED(CL_INVALID_KERNEL),
    NAMED(CL_INVALID_ARG_INDEX),
    NAMED(CL_INVALID_ARG_VALUE),
    NAMED(CL_INVALID_ARG_SIZE),
    NAMED(CL_INVALID_KERNEL_ARGS),
    NAMED(CL_INVALID_WORK_DIMENSION),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_WORK_ITEM_SIZE),
    NAMED(CL_INVALID_GLOBAL_OFFSET),
    NAMED(CL_INVALID_EVENT_WAIT_LIST),
    NAMED(CL_INVALID_EVENT),
    NAMED(CL_INVALID_OPERATION),
    NAMED(CL_INVALID_GL_OBJECT),
    NAMED(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR),
    NAMED(CL_INVALID_BUFFER_SIZE),
    NAMED(CL_INVALID_MIP_LEVEL),
    NAMED(CL_INVALID_SEMAPHORE_KHR),
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
    NAMED(CL_INVALID_PROPERTY),
    NAMED(CL_INVALID_IMAGE_DESCRIPTOR),
    NAMED(CL_INVALID_COMPILER_OPTIONS),
    NAMED(CL_INVALID_LINKER_OPTIONS),
    NAMED(CL_INVALID_DEVICE_PARTITION_COUNT),
    NAMED(CL_INVALID_PIPE_SIZE),
    NAMED(CL_INVALID_DEVICE_QUEUE),
    NAMED(CL_INVALID_SPEC_ID),
    NAMED(CL_MAX_SIZE_RESTRICTION_EXCEEDED),
    NAMED(CL_INVALID_COMMAND_BUFFER_KHR),
    NAMED(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR),
    NAMED(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR),
    NAMED(CL_INVALID_MUTABLE_COMMAND_KHR),
};

static const char *error_name(cl_int error)
{
    for (size_t i = 0; i < COUNT_OF(error_names); i++)
        if (error_names[i].error == error)
            return error_names[i].name;
    return "error";
}

void report_error(cl_context context, cl_int error, const char *format, ...)
{
    WEFT_ASSERT(only_blocking_locks_are_held());
    char message[MAX_MESSAGE];
    const char *source = report_entry_point ? report_entry_point : "a command";
    int length = snprintf(message, sizeof message, "%s: %s: ", source, error_name(error));

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - length, format, arguments);
    va_end(arguments);

    log_print(LOG_ERROR, "%s", message);
    if (findings_are_on())
        findings_add(&(struct finding){"failed-call", message + strlen(source) + 2,
                                       .call = report_entry_point, .count = 1});
    if (context && context->notify)
        context->notify(message, NULL, 0, context->notify_data);
}

cl_int report_device_status(cl_context context, enum device_status status, const char *message)
{
    static const cl_int errors[] = {
        [DEVICE_NO_HOST_MEMORY] = CL_OUT_OF_HOST_MEMORY,
        [DEVICE_NO_MEMORY] = CL_MEM_OBJECT_ALLOCATION_FAILURE,
        [DEVICE_NO_RESOURCES] = CL_OUT_OF_RESOURCES,
        [DEVICE_FAULT] = CL_OUT_OF_RESOURCES,
    };
    if (status == DEVICE_OK)
        return CL_SUCCESS;
    return refuse(context, errors[status], "%s", message && *message ? message : "the device failed");
}

cl_int report_device_log(cl_context context, enum device_status status, struct bytes *log)
{
    cl_int error = report_device_status(context, status, log->data);
    if (log->data)
        bytes_free(log);
    return error;
}
