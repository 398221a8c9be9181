/* Tests that memory use stays flat over long runs, and that long chains of commands need no deep stack.
 * TEST_SCALE multiplies the length of the runs. */
#include "support/heap.h"
#include "support/objects.h"

#include <limits.h>
#include <malloc.h>
#include <pthread.h>

enum { SMALL_STACK = 64 << 10, READINGS = 40 };

static const char count_source[] = "kernel void k(global int *a) { a[0]++; }";

static long scale(void)
{
    return getenv("TEST_SCALE") ? strtol(getenv("TEST_SCALE"), NULL, 10) : 1;
}

#ifdef __SANITIZE_ADDRESS__
/* Returns the size of the live blocks, because the sanitizer's own tables and free lists grow by
 * megabytes. */
static long bytes_in_use(struct fixture *fixture)
{
    (void)fixture;
    size_t __sanitizer_get_current_allocated_bytes(void);
    return (long)__sanitizer_get_current_allocated_bytes();
}
#else
/* Returns the resident memory without file-backed pages, which the system loads and evicts as it sees fit. */
static long bytes_in_use(struct fixture *fixture)
{
    malloc_trim(0);
    char *sizes = read_file(fixture, "/proc/self/statm", NULL);
    long resident = strtol(strchr(sizes, ' '), &sizes, 10), of_files = strtol(sizes, NULL, 10);
    return (resident - of_files) * sysconf(_SC_PAGESIZE);
}
#endif

/* Returns the growth from the highest reading of the first quarter to the lowest of the last, which allows
 * for caches that fill and for fragmentation. The largest jump in between is subtracted: a new thread's stack
 * or a block of CUDA's comes at once, whereas a leak grows steadily. */
static long growth_of(const long readings[READINGS])
{
    long early = 0, late = LONG_MAX, jump = 0;
    for (long i = 0, highest = 0; i < READINGS; i++) {
        if (i < READINGS / 4)
            early = MAX(early, readings[i]);
        else if (late == LONG_MAX)
            jump = MAX(jump, readings[i] - highest);
        if (i >= READINGS - READINGS / 4)
            late = MIN(late, readings[i]);
        highest = MAX(highest, readings[i]);
    }
    return late - early - jump;
}

/* Runs `round` `count` times, and asserts that memory does not grow. The size of the live heap blocks shows a
 * small leak early, and the resident size also covers memory outside the heap. */
static void assert_flat(struct fixture *fixture, void (*round)(struct fixture *, void *, long), void *data,
                        long count, long allowed)
{
    long in_use[READINGS], in_blocks[READINGS], rounds = 0;
    for (int i = 0; i < READINGS; i++) {
        while (rounds < count * (i + 1) / READINGS)
            round(fixture, data, ++rounds);
        in_use[i] = bytes_in_use(fixture);
        in_blocks[i] = (long)heap_use().in_blocks;
    }
    /* Under QEMU the resident size is its own, and grows with each thread that has ended. */
    if ((growth_of(in_use) > allowed && !getenv("TEST_EMULATOR")) || growth_of(in_blocks) > allowed / 4)
        fail_msg("%ld rounds have taken %ld more bytes, and %ld more in live blocks", count,
                 growth_of(in_use), growth_of(in_blocks));
}

static void CL_CALLBACK release_when_done(cl_event event, cl_int status, void *data)
{
    (void)status, (void)data;
    clReleaseEvent(event);
}

static void four_commands(struct fixture *fixture, void *kernel, long round)
{
    cl_mem buffer = clCreateBuffer(fixture->context, 0, 256, NULL, NULL);
    cl_event event = NULL;
    cl_int zero = 0;

    assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, &zero, 4, 0, 256, 0, NULL, &event));
    assert_ok(clEnqueueTask(fixture->queue, SET_ARGUMENTS(kernel, ARG(buffer)), 1, &event, NULL));
    assert_ok(clEnqueueCopyBuffer(fixture->queue, buffer, buffer, 0, 128, 4, NO_EVENTS));
    assert_ok(clEnqueueMarkerWithWaitList(fixture->queue, NO_EVENTS));
    assert_ok(clSetEventCallback(event, CL_COMPLETE, release_when_done, NULL));
    assert_ok(clReleaseMemObject(buffer));
    if (round % 100 == 99)
        assert_ok(clFinish(fixture->queue));
}

static void commands_leave_memory_flat(void **state)
{
    assert_flat(*state, four_commands, build_kernel(*state, count_source, ""), 100000 * scale(), 3 << 20);
}

static void build_and_run(struct fixture *fixture, void *buffer, long round)
{
    char text[80];
    const char *source = text;
    cl_int result = 0;

    snprintf(text, sizeof text, "kernel void k(global int *a) { a[0] = %ld; }", round);
    cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
    assert_ok(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    assert_ok(clEnqueueTask(fixture->queue, SET_ARGUMENTS(kernel, ARG(buffer)), NO_EVENTS));
    assert_ok(clEnqueueReadBuffer(fixture->queue, buffer, CL_TRUE, 0, sizeof result, &result, NO_EVENTS));
    assert_int_equal(result, round);
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseProgram(program));
}

static void builds_leave_memory_flat(void **state)
{
    assert_flat(*state, build_and_run, make_buffer(*state, 4, NULL), 200 * scale(), 1 << 20);
}

struct ending {
    cl_event gate;
    cl_int status;
};

static void *end_gate(void *argument)
{
    struct ending *ending = argument;
    assert_ok(clSetUserEventStatus(ending->gate, ending->status));
    return NULL;
}

/* Enqueues a chain of launches behind a user event, sets that to `status` on a small stack, and returns how
 * many of them ran. */
static cl_int run_chain(struct fixture *fixture, cl_command_queue queue, long count, cl_int status)
{
    cl_mem buffer = make_buffer(fixture, 4, NULL);
    cl_kernel kernel = SET_ARGUMENTS(build_kernel(fixture, count_source, ""), ARG(buffer));
    struct ending ending = {make_user_event(fixture), status};
    cl_event last = ending.gate;

    assert_ok(clRetainEvent(last));
    for (long i = 0; i < count; i++) {
        cl_event previous = last;
        assert_ok(clEnqueueTask(queue, kernel, 1, &previous, &last));
        assert_ok(clReleaseEvent(previous));
    }
    assert_ok(clReleaseEvent(last));

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    assert_int_equal(pthread_create(&thread, &attributes, end_gate, &ending), 0);
    pthread_join(thread, NULL);
    assert_ok(clFinish(queue));
    return *(cl_int *)read_buffer(fixture, buffer);
}

static void a_long_chain_of_commands_runs_or_fails_on_a_small_stack(void **state)
{
    struct fixture *fixture = *state;
    cl_command_queue out_of_order =
        make_queue(fixture, fixture->device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    long count = MIN(100000 * scale(), 1000000);

    assert_int_equal(run_chain(fixture, fixture->queue, count, CL_COMPLETE), count);
    assert_int_equal(run_chain(fixture, out_of_order, count, CL_COMPLETE), count);
    assert_int_equal(run_chain(fixture, fixture->queue, count, -1), 0);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(commands_leave_memory_flat),
                     ON_EACH_DEVICE(builds_leave_memory_flat),
                     ON_EACH_DEVICE(a_long_chain_of_commands_runs_or_fails_on_a_small_stack));
}
