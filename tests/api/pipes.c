/* Tests pipes, which only the CPU has. */
#include "support/support.h"

static const char source[] = SOURCE(
    kernel void produce(write_only pipe int out, int first, global int *refused) {
        int value = first + get_global_id(0);
        if (write_pipe(out, &value))
            atomic_inc(refused);
    } kernel void consume(read_only pipe int in, global int *seen, global int *refused) {
        int value;
        atomic_inc(read_pipe(in, &value) ? refused : &seen[value]);
    } kernel void produce_in_groups(write_only pipe int out) {
        int value = get_global_id(0);
        reserve_id_t places = work_group_reserve_write_pipe(out, get_local_size(0));
        if (is_valid_reserve_id(places)) {
            write_pipe(out, places, get_local_id(0), &value);
            work_group_commit_write_pipe(out, places);
        }
    } kernel void drain(read_only pipe int in, global int *values) {
        uint count = get_pipe_num_packets(in);
        reserve_id_t places = reserve_read_pipe(in, count);
        values[0] = count;
        values[1] = is_valid_reserve_id(reserve_read_pipe(in, 1));
        for (uint i = 0; i < count; i++)
            read_pipe(in, places, i, &values[2 + i]);
        commit_read_pipe(in, places);
    });

static void release_pipe(void *pipe)
{
    clReleaseMemObject(pipe);
}

static cl_mem make_pipe(struct fixture *fixture, cl_uint capacity)
{
    cl_int status;
    cl_mem pipe = clCreatePipe(fixture->context, 0, sizeof(int), capacity, NULL, &status);

    assert_ok(status);
    fixture_own(fixture, pipe, release_pipe);
    return pipe;
}

/* The pipe's capacity is not a multiple of the packets per round, so the ring buffer wraps around. */
static void each_packet_arrives_once(void **state)
{
    enum { ROUND = 7001, ROUNDS = 3 };
    struct fixture *fixture = *state;
    cl_program program = build_program(fixture, source, "-cl-std=CL2.0");
    cl_mem pipe = make_pipe(fixture, 10000), refused = make_buffer(fixture, sizeof(int), NULL);
    cl_mem seen = make_buffer(fixture, sizeof(int[ROUNDS][ROUND]), NULL);

    for (int first = 0; first < ROUNDS * ROUND; first += ROUND) {
        RUN_KERNEL(fixture, program_kernel(fixture, program, "produce"), RANGE(ROUND, 0), ARG(pipe),
                   ARG(first), ARG(refused));
        RUN_KERNEL(fixture, program_kernel(fixture, program, "consume"), RANGE(ROUND, 0), ARG(pipe),
                   ARG(seen), ARG(refused));
    }
    const int *counts = read_buffer(fixture, seen);
    for (int i = 0; i < ROUNDS * ROUND; i++)
        assert_int_equal(counts[i], 1);
    assert_buffer(fixture, refused, (int[]){0}, 1);
}

static void full_and_empty_pipes_refuse(void **state)
{
    struct fixture *fixture = *state;
    cl_program program = build_program(fixture, source, "-cl-std=CL2.0");
    cl_mem pipe = make_pipe(fixture, 30), seen = make_buffer(fixture, 100 * sizeof(int), NULL);
    cl_mem unwritten = make_buffer(fixture, sizeof(int), NULL),
           unread = make_buffer(fixture, sizeof(int), NULL);

    RUN_KERNEL(fixture, program_kernel(fixture, program, "produce"), RANGE(100, 0), ARG(pipe), ARG(0),
               ARG(unwritten));
    RUN_KERNEL(fixture, program_kernel(fixture, program, "consume"), RANGE(41, 0), ARG(pipe), ARG(seen),
               ARG(unread));
    assert_buffer(fixture, unwritten, (int[]){70}, 1);
    assert_buffer(fixture, unread, (int[]){11}, 1);
}

static void reservations_keep_their_packets_together(void **state)
{
    enum { GROUP = 24, FITTING = 4 * GROUP };
    struct fixture *fixture = *state;
    cl_program program = build_program(fixture, source, "-cl-std=CL2.0");
    cl_mem pipe = make_pipe(fixture, FITTING + GROUP - 1),
           out = make_buffer(fixture, (2 + FITTING) * sizeof(int), NULL);

    RUN_KERNEL(fixture, program_kernel(fixture, program, "produce_in_groups"), RANGE(6 * GROUP, GROUP),
               ARG(pipe));
    RUN_KERNEL(fixture, program_kernel(fixture, program, "drain"), RANGE(1, 1), ARG(pipe), ARG(out));
    const int *values = read_buffer(fixture, out), *packets = values + 2;
    assert_elements(values, ((int[]){FITTING, false}), 2);
    for (int i = 0; i < FITTING; i++)
        assert_int_equal(packets[i], packets[i - i % GROUP] / GROUP * GROUP + i % GROUP);
}

static void bad_pipes_are_refused(void **state)
{
    struct fixture *fixture = *state;
    cl_int status = CL_SUCCESS;
    cl_bool has_pipes = CL_FALSE;

    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_PIPE_SUPPORT, sizeof has_pipes, &has_pipes, NULL));
    assert_null(clCreatePipe(fixture->context, 0, sizeof(int), 0, NULL, &status));
    assert_status(status, has_pipes ? CL_INVALID_PIPE_SIZE : CL_INVALID_OPERATION);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(each_packet_arrives_once), ON_CPU(full_and_empty_pipes_refuse),
                     ON_CPU(reservations_keep_their_packets_together), ON_EACH_DEVICE(bad_pipes_are_refused));
}
