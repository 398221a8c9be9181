/* Helpers that make queues, events and memory objects. The fixture owns what they return. */
#pragma once

#include <CL/cl_weft.h>

#include "support/support.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Looks up an extension function, with its proper type. */
#define EXTENSION(fixture, name) \
    ((__typeof__(name) *)clGetExtensionFunctionAddressForPlatform((fixture)->platform, #name))

#define NO_EVENTS 0, NULL, NULL

/* Asserts that `call`, which must store its error code in `status`, returns NULL with the expected code. */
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

static inline cl_event own_event(struct fixture *fixture, cl_event event)
{
    assert_non_null(event);
    fixture_own(fixture, event, release_event);
    return event;
}

static inline cl_mem own_memory(struct fixture *fixture, cl_mem memory)
{
    assert_non_null(memory);
    fixture_own(fixture, memory, release_memory);
    return memory;
}

static inline cl_event make_user_event(struct fixture *fixture)
{
    return own_event(fixture, clCreateUserEvent(fixture->context, NULL));
}

static inline cl_command_queue make_queue(struct fixture *fixture, cl_device_id device,
                                          cl_command_queue_properties modes)
{
    cl_command_queue queue = clCreateCommandQueue(fixture->context, device, modes, NULL);
    assert_non_null(queue);
    fixture_own(fixture, queue, release_queue);
    return queue;
}

static inline cl_mem make_sub_buffer(struct fixture *fixture, cl_mem parent, size_t offset, size_t size)
{
    cl_buffer_region region = {offset, size};
    return own_memory(fixture, clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
}

static inline cl_int status_of(cl_event event)
{
    cl_int status = 0;
    assert_ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* Returns an array that holds 0, 1, 2 and so on. */
static inline cl_int *counting(struct fixture *fixture, size_t count)
{
    cl_int *values = host_memory(fixture, count * sizeof *values);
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

/* Replaces the fixture's context by one with these devices, and its queue by one on the first of them. */
static inline void fixture_use_devices(struct fixture *fixture, const cl_device_id *devices, cl_uint count)
{
    assert_ok(clReleaseCommandQueue(fixture->queue));
    assert_ok(clReleaseContext(fixture->context));
    fixture->device = devices[0];
    fixture->context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
    fixture->queue = clCreateCommandQueue(fixture->context, fixture->device, 0, NULL);
    assert_non_null(fixture->queue);
}
