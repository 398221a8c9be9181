/* Tests recording, replaying and updating command buffers. */
#include "support/objects.h"

#define NO_SYNC_POINTS 0, NULL, NULL

static const char add_source[] = "kernel void k(global int *a, int n) { a[get_global_id(0)] += n; }";

static cl_command_buffer_khr begin(struct fixture *fixture, cl_command_buffer_flags_khr flags)
{
    cl_command_buffer_properties_khr properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0};
    cl_command_buffer_khr commands =
        EXTENSION(fixture, clCreateCommandBufferKHR)(1, &fixture->queue, properties, NULL);
    assert_non_null(commands);
    return commands;
}

static cl_mutable_command_khr record_launch(struct fixture *fixture, cl_command_buffer_khr commands,
                                            cl_kernel kernel, size_t size)
{
    cl_mutable_command_khr command = NULL;
    assert_ok(EXTENSION(fixture, clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel, 1, NULL, &size,
                                                            NULL, NO_SYNC_POINTS, &command));
    return command;
}

static cl_int replay(struct fixture *fixture, cl_command_buffer_khr commands, cl_event after)
{
    return EXTENSION(fixture, clEnqueueCommandBufferKHR)(0, NULL, commands, after != NULL,
                                                         after ? &after : NULL, NULL);
}

static cl_int update(struct fixture *fixture, cl_command_buffer_khr commands,
                     const cl_mutable_dispatch_config_khr *first,
                     const cl_mutable_dispatch_config_khr *second)
{
    cl_command_buffer_update_type_khr types[2] = {CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR};
    return EXTENSION(fixture, clUpdateMutableCommandsKHR)(commands, second ? 2 : 1, types,
                                                          (const void *[]){first, second});
}

static void replays_run_in_order_with_the_arguments_of_the_recording(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 16, NULL);
    cl_kernel kernel = build_kernel(fixture, add_source, "");
    cl_command_buffer_khr commands = begin(fixture, 0);

    record_launch(fixture, commands, SET_ARGUMENTS(kernel, ARG(buffer), ARG(1)), 2);
    assert_ok(EXTENSION(fixture, clCommandCopyBufferKHR)(commands, NULL, NULL, buffer, buffer, 0, 12, 4,
                                                         NO_SYNC_POINTS, NULL));
    record_launch(fixture, commands, SET_ARGUMENTS(kernel, ARG(buffer), ARG(10)), 1);
    assert_status(replay(fixture, commands, NULL), CL_INVALID_OPERATION);
    assert_ok(EXTENSION(fixture, clFinalizeCommandBufferKHR)(commands));

    cl_event gate = make_user_event(fixture);
    for (int i = 0; i < 5; i++)
        assert_ok(replay(fixture, commands, gate));
    assert_ok(EXTENSION(fixture, clReleaseCommandBufferKHR)(commands));
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_buffer(fixture, buffer, ((cl_int[]){55, 5, 0, 45}), 4);
}

static void replays_see_what_the_host_wrote_between_them(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 12, NULL);
    cl_command_buffer_khr commands = begin(fixture, 0);

    for (size_t offset = 0; offset < 8; offset += 4)
        assert_ok(EXTENSION(fixture, clCommandCopyBufferKHR)(commands, NULL, NULL, buffer, buffer, offset,
                                                             offset + 4, 4, NO_SYNC_POINTS, NULL));
    assert_ok(EXTENSION(fixture, clFinalizeCommandBufferKHR)(commands));
    for (cl_int round = 1; round < 5; round++) {
        cl_int *mapped =
            clEnqueueMapBuffer(fixture->queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 12, NO_EVENTS, NULL);
        assert_int_equal(mapped[2], round - 1);
        mapped[0] = round;
        assert_ok(clEnqueueUnmapMemObject(fixture->queue, buffer, mapped, NO_EVENTS));
        assert_ok(replay(fixture, commands, NULL));
    }
    assert_ok(EXTENSION(fixture, clReleaseCommandBufferKHR)(commands));
}

static void an_update_changes_later_replays_only(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 12, NULL);
    cl_kernel kernel = SET_ARGUMENTS(build_kernel(fixture, add_source, ""), ARG(buffer), ARG(1));
    cl_command_buffer_khr commands = begin(fixture, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_mutable_dispatch_arg_khr hundred = {1, sizeof(cl_int), &(cl_int){100}};
    cl_mutable_dispatch_config_khr change = {record_launch(fixture, commands, kernel, 1), .num_args = 1,
                                             .arg_list = &hundred, .global_work_size = &(size_t){2}};
    cl_event gate = make_user_event(fixture);

    record_launch(fixture, commands, kernel, 3);
    assert_ok(EXTENSION(fixture, clFinalizeCommandBufferKHR)(commands));
    for (int i = 0; i < 6; i++) {
        if (i == 3)
            assert_ok(update(fixture, commands, &change, NULL));
        assert_ok(replay(fixture, commands, gate));
    }
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_buffer(fixture, buffer, ((cl_int[]){309, 306, 6}), 3);
    assert_ok(EXTENSION(fixture, clReleaseCommandBufferKHR)(commands));
}

static void missing_arguments_come_by_an_update_that_is_all_or_nothing(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 4, NULL);
    cl_command_buffer_khr commands = begin(fixture, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_mutable_command_khr command =
        record_launch(fixture, commands, build_kernel(fixture, add_source, ""), 1);
    cl_mutable_dispatch_arg_khr arguments[] = {
        {0, sizeof(cl_mem), &buffer}, {1, 4, &(cl_int){7}}, {2, 4, &buffer}};
    cl_mutable_dispatch_config_khr good = {command, .num_args = 2, .arg_list = arguments};
    cl_mutable_dispatch_config_khr bad = {command, .num_args = 1, .arg_list = arguments + 2};

    assert_ok(EXTENSION(fixture, clFinalizeCommandBufferKHR)(commands));
    assert_status(update(fixture, commands, &good, &bad), CL_INVALID_ARG_INDEX);
    assert_contains(fixture->message, "clUpdateMutableCommandsKHR: CL_INVALID_ARG_INDEX");
    assert_status(replay(fixture, commands, NULL), CL_INVALID_OPERATION);
    assert_ok(update(fixture, commands, &good, &good));
    assert_ok(replay(fixture, commands, NULL));
    assert_buffer(fixture, buffer, &(cl_int){7}, 1);
    assert_ok(EXTENSION(fixture, clReleaseCommandBufferKHR)(commands));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(replays_run_in_order_with_the_arguments_of_the_recording),
                     ON_EACH_DEVICE(replays_see_what_the_host_wrote_between_them),
                     ON_EACH_DEVICE(an_update_changes_later_replays_only),
                     ON_EACH_DEVICE(missing_arguments_come_by_an_update_that_is_all_or_nothing));
}
