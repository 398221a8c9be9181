/* Tells the application what went wrong, through its context's callback and the log. */
#pragma once

#include "devices/device.h"
#include "runtime/core/object.h"

/* The entry point that this thread is in, for messages. It is NULL while the thread reports a failed op. */
extern _Thread_local const char *report_entry_point;

/* Reports "entry point: CL_ERROR_NAME: message". `context` is NULL when there is no valid one. */
void report_error(cl_context context, cl_int error, const char *format, ...) PRINTF_LIKE(3);

/* Reports `error` and evaluates to it. */
#define refuse(context, error, ...) (report_error(context, error, __VA_ARGS__), (cl_int)(error))
#define refuse_no_memory(context) refuse(context, CL_OUT_OF_HOST_MEMORY, "the host is out of memory")

/* Returns the error code for a back end's status, and reports it with `message` unless it is CL_SUCCESS. */
cl_int report_device_status(cl_context context, enum device_status status, const char *message);

/* Like report_device_status, with a back end's log as the message. It frees the log. */
cl_int report_device_log(cl_context context, enum device_status status, struct bytes *log);
