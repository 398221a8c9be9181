/* Tells the application what went wrong, through its context's callback and the log. */
#pragma once

#include "devices/device.h"
#include "runtime/core/object.h"

/* The entry point that this thread is in, for messages. */
extern _Thread_local const char *report_entry_point;

/* Reports "entry point: CL_ERROR_NAME: message". `context` is NULL when there is no valid one. */
void report_error(cl_context context, cl_int error, const char *format, ...) PRINTF_LIKE(3);

/* Reports `error` and is that value. */
#define refuse(context, error, ...) (report_error(context, error, __VA_ARGS__), (cl_int)(error))
#define refuse_no_memory(context) refuse(context, CL_OUT_OF_HOST_MEMORY, "the host is out of memory")

/* The error code for a back end's status, reported with `message` unless it is CL_SUCCESS. */
cl_int report_device_status(cl_context context, enum device_status status, const char *message);

/* The same for a function that takes a log, which is freed. */
cl_int report_device_log(cl_context context, enum device_status status, struct bytes *log);
