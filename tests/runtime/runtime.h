/* What the tests of the runtime share. The rig owns what these return. */
#pragma once

#include <CL/cl_weft.h>

#include "support/support.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Calls a function of an extension. */
#define EXTENSION(rig, name) \
    ((__typeof__(name) *)clGetExtensionFunctionAddressForPlatform((rig)->platform, #name))

#define NO_EVENTS 0, NULL, NULL

/* Asserts on the status that a call leaves in `status`, and that it makes nothing. */
#define assert_refused(call, expected)   \
    do {                                 \
        cl_int status = CL_SUCCESS;      \
        assert_null(call);               \
        assert_status(status, expected); \
    } while (0)

static inline void release_event(void *event)
{
    assert_ok(clReleaseEvent(event));
}

static inline void release_queue(void *queue)
{
    assert_ok(clReleaseCommandQueue(queue));
}

static inline void release_memory(void *memory)
{
    assert_ok(clReleaseMemObject(memory));
}

static inline cl_event own_event(struct rig *rig, cl_event event)
{
    assert_non_null(event);
    rig_own(rig, event, release_event);
    return event;
}

static inline cl_mem own_memory(struct rig *rig, cl_mem memory)
{
    assert_non_null(memory);
    rig_own(rig, memory, release_memory);
    return memory;
}

static inline cl_event make_user_event(struct rig *rig)
{
    return own_event(rig, clCreateUserEvent(rig->context, NULL));
}

static inline cl_command_queue make_queue(struct rig *rig, cl_device_id device,
                                          cl_command_queue_properties modes)
{
    cl_command_queue queue = clCreateCommandQueue(rig->context, device, modes, NULL);
    assert_non_null(queue);
    rig_own(rig, queue, release_queue);
    return queue;
}

static inline cl_mem make_sub_buffer(struct rig *rig, cl_mem parent, size_t offset, size_t size)
{
    cl_buffer_region region = {offset, size};
    return own_memory(rig, clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
}

static inline cl_int status_of(cl_event event)
{
    cl_int status = 0;
    assert_ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* 0, 1, 2 and so on. */
static inline cl_int *counting(struct rig *rig, size_t count)
{
    cl_int *values = host_memory(rig, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (cl_int)i;
    return values;
}

/* Waits for another thread to count up to `expected`. */
static inline void await_count(atomic_int *count, int expected)
{
    for (int i = 0; i < 60000 && *count < expected; i++)
        usleep(1000);
    assert_int_equal(*count, expected);
}

/* A rig whose context has these devices, and whose queue is on the first. */
static inline void rig_use_devices(struct rig *rig, const cl_device_id *devices, cl_uint count)
{
    assert_ok(clReleaseCommandQueue(rig->queue));
    assert_ok(clReleaseContext(rig->context));
    rig->device = devices[0];
    rig->context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
    rig->queue = clCreateCommandQueue(rig->context, rig->device, 0, NULL);
    assert_non_null(rig->queue);
}
