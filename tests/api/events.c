/* Tests the order of commands, how failures propagate, callbacks and profiling. */
#include "support/objects.h"

static cl_event fill(struct fixture *fixture, cl_command_queue queue, cl_mem buffer, cl_int value,
                     cl_event after)
{
    cl_event event = NULL;
    assert_ok(
        clEnqueueFillBuffer(queue, buffer, &value, 4, 0, 4, after != NULL, after ? &after : NULL, &event));
    return own_event(fixture, event);
}

static cl_int first_value(struct fixture *fixture, cl_mem buffer)
{
    return *(cl_int *)read_buffer(fixture, buffer);
}

static void an_in_order_queue_holds_everything_behind_a_user_event(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 4, NULL);
    cl_event gate = make_user_event(fixture);

    fill(fixture, fixture->queue, buffer, 1, gate);
    cl_event later = fill(fixture, fixture->queue, buffer, 2, NULL);
    assert_int_equal(status_of(later), CL_QUEUED);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_status(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    assert_int_equal(first_value(fixture, buffer), 2);
}

static void only_barriers_hold_up_an_out_of_order_queue(void **state)
{
    struct fixture *fixture = *state;
    cl_command_queue queue = make_queue(fixture, fixture->device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = make_buffer(fixture, 4, NULL);
    cl_event gate = make_user_event(fixture), marker = NULL;

    fill(fixture, queue, buffer, 1, gate);
    assert_ok(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    own_event(fixture, marker);
    cl_event overtaker = fill(fixture, queue, buffer, 2, NULL);
    assert_ok(clWaitForEvents(1, &overtaker));
    assert_ok(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    cl_event last = fill(fixture, queue, buffer, 3, NULL);
    assert_true(status_of(marker) == CL_QUEUED && status_of(last) == CL_QUEUED);

    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clFinish(queue));
    assert_int_equal(first_value(fixture, buffer), 3);
}

static void failure_follows_wait_lists_and_leaves_the_queue_usable(void **state)
{
    struct fixture *fixture = *state;
    cl_mem spoilt = make_buffer(fixture, 4, NULL), other = make_buffer(fixture, 4, NULL);
    cl_event gate = make_user_event(fixture), first = fill(fixture, fixture->queue, spoilt, 1, gate);
    cl_event second = fill(fixture, fixture->queue, spoilt, 2, first);
    cl_int value = 0;

    fill(fixture, fixture->queue, other, 3, NULL);
    assert_ok(clSetUserEventStatus(gate, -99));
    assert_status(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_true(status_of(gate) == -99 && status_of(first) < 0 && status_of(second) < 0);
    assert_status(clEnqueueReadBuffer(fixture->queue, other, CL_TRUE, 0, 4, &value, 1, &first, NULL),
                  CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_true(first_value(fixture, spoilt) == 0 && first_value(fixture, other) == 3);
}

struct calls {
    cl_int statuses[4];
    atomic_int count;
};

static void CL_CALLBACK note_call(cl_event event, cl_int status, void *data)
{
    struct calls *calls = data;
    (void)event;
    calls->statuses[calls->count] = status;
    calls->count++;
}

static void callbacks_come_once_each_in_the_order_of_their_stages(void **state)
{
    struct fixture *fixture = *state;
    struct calls calls = {0};
    cl_event gate = make_user_event(fixture),
             event = fill(fixture, fixture->queue, make_buffer(fixture, 4, NULL), 1, gate);

    for (cl_int stage = CL_COMPLETE; stage <= CL_SUBMITTED; stage++)
        assert_ok(clSetEventCallback(event, stage, note_call, &calls));
    assert_int_equal(calls.count, 0);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    await_count(&calls.count, 3);
    assert_ok(clSetEventCallback(event, CL_RUNNING, note_call, &calls));
    await_count(&calls.count, 4);
    assert_elements(calls.statuses, ((cl_int[]){CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, CL_RUNNING}), 4);
}

static void a_callback_on_a_command_that_nobody_flushes_still_comes(void **state)
{
    struct fixture *fixture = *state;
    struct calls calls = {0};

    assert_ok(clSetEventCallback(fill(fixture, fixture->queue, make_buffer(fixture, 4, NULL), 1, NULL),
                                 CL_COMPLETE, note_call, &calls));
    await_count(&calls.count, 1);
}

static void profiling_times_rise_and_lie_on_the_device_timer(void **state)
{
    struct fixture *fixture = *state;
    cl_command_queue queue = make_queue(fixture, fixture->device, CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = make_buffer(fixture, 4, NULL);
    cl_ulong previous = 0, host = 0, time = 0;

    assert_ok(clGetDeviceAndHostTimer(fixture->device, &previous, &host));
    cl_event gate = make_user_event(fixture), event = fill(fixture, queue, buffer, 1, gate);
    assert_status(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &time, NULL),
                  CL_PROFILING_INFO_NOT_AVAILABLE);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clFinish(queue));
    for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE;
         name++) {
        assert_ok(clGetEventProfilingInfo(event, name, sizeof time, &time, NULL));
        assert_true(time >= previous);
        previous = time;
    }
    assert_ok(clGetDeviceAndHostTimer(fixture->device, &time, &host));
    assert_in_range(time - previous + 1000000, 0, 60000000000);
}

struct native_arguments {
    cl_int addend, *values;
};

static void CL_CALLBACK add_on_host(void *data)
{
    struct native_arguments *arguments = data;
    arguments->values[1] += arguments->addend;
}

static void a_native_kernel_gets_a_copy_of_its_arguments(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 8, counting(fixture, 2));
    struct native_arguments arguments = {.addend = 40};
    const void *slot = &arguments.values;
    cl_event gate = make_user_event(fixture);

    assert_ok(clEnqueueNativeKernel(fixture->queue, add_on_host, &arguments, sizeof arguments, 1, &buffer,
                                    &slot, 1, &gate, NULL));
    arguments.addend = 0;
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_buffer(fixture, buffer, ((cl_int[]){0, 41}), 2);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(an_in_order_queue_holds_everything_behind_a_user_event),
                     ON_EACH_DEVICE(only_barriers_hold_up_an_out_of_order_queue),
                     ON_EACH_DEVICE(failure_follows_wait_lists_and_leaves_the_queue_usable),
                     ON_EACH_DEVICE(callbacks_come_once_each_in_the_order_of_their_stages),
                     ON_EACH_DEVICE(a_callback_on_a_command_that_nobody_flushes_still_comes),
                     ON_EACH_DEVICE(profiling_times_rise_and_lie_on_the_device_timer),
                     ON_CPU(a_native_kernel_gets_a_copy_of_its_arguments));
}
