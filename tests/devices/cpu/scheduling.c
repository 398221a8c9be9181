/* Tests which thread runs a kernel on the CPU, in what order its groups start, and what memory the threads
 * keep. */
#define CL_ENABLE_BETA_EXTENSIONS /* Newer headers declare command buffers only with this. */
#include "support/support.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void enqueue(struct fixture *fixture, cl_kernel kernel, size_t size, const cl_event *after,
                    cl_event *event)
{
    assert_ok(
        clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &size, &(size_t){1}, !!after, after, event));
}

/* ---- Enqueueing ---- */

enum { PAGE = 4096, WARM_UP_LAUNCHES = 20 };

static int *page;
static atomic_int faulting_thread;

static void note_faulting_thread(int number)
{
    (void)number;
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
    faulting_thread = syscall(SYS_gettid);
}

static void start_by_enqueue(struct fixture *fixture, cl_kernel kernel)
{
    enqueue(fixture, kernel, 1, NULL, NULL);
}

static void start_by_flush(struct fixture *fixture, cl_kernel kernel)
{
    enqueue(fixture, kernel, 1, NULL, NULL);
    assert_ok(clFlush(fixture->queue));
}

static void start_by_user_event(struct fixture *fixture, cl_kernel kernel)
{
    cl_event event = clCreateUserEvent(fixture->context, NULL);
    enqueue(fixture, kernel, 1, &event, NULL);
    assert_ok(clSetUserEventStatus(event, CL_COMPLETE));
    clReleaseEvent(event);
}

#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(fixture->platform, #name))

static void start_by_command_buffer(struct fixture *fixture, cl_kernel kernel)
{
    cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &fixture->queue, NULL, NULL);
    assert_ok(EXTENSION(clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel, 1, NULL, &(size_t){1},
                                                   &(size_t){1}, 0, NULL, NULL, NULL));
    assert_ok(EXTENSION(clFinalizeCommandBufferKHR)(commands));
    assert_ok(EXTENSION(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
    assert_ok(EXTENSION(clReleaseCommandBufferKHR)(commands));
}

/* The kernel has been brief so far, but it has a loop, so the next launch could take any time. It writes to a
 * read-only page, and the fault shows which thread runs it. */
static void start_brief_kernels(cl_device_type type)
{
    static void (*const starts[])(struct fixture *, cl_kernel) = {
        start_by_enqueue, start_by_flush, start_by_user_event, start_by_command_buffer};
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(
        fixture, "kernel void k(global int *p) { for (p[0]++; p[1] > 0; p[1] /= 2) p[0]++; }", "");
    page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, page));
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = note_faulting_thread}, NULL);
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        *page = faulting_thread = 0;
        for (int round = 0; round < WARM_UP_LAUNCHES; round++)
            launch(fixture, kernel, RANGE(1, 1));
        mprotect(page, PAGE, PROT_READ);
        starts[i](fixture, kernel);
        while (!faulting_thread)
            usleep(100);
        assert_int_not_equal(faulting_thread, syscall(SYS_gettid));
        assert_ok(clFinish(fixture->queue));
        assert_int_equal(*page, WARM_UP_LAUNCHES + 1);
    }
    fixture_close(fixture);
}

static void brief_kernel_runs_on_another_thread_while_the_host_sleeps(void **state)
{
    assert_succeeded(run_child(*state, start_brief_kernels, STRINGS("WEFT_CPU_THREADS=1")));
    assert_succeeded(run_child(*state, start_brief_kernels, STRINGS("WEFT_CPU_THREADS=3")));
}

/* ---- The order of groups ---- */

/* Group 0 clears a counter that all groups increment, which loses counts unless it starts first. Its thread
 * can be preempted for longer than its head start, so a rare loss is allowed. */
static void count_after_clearing(cl_device_type type)
{
    enum { GROUPS = 4096, ROUNDS = 100, MOST_LOSSES = 2 };
    struct fixture *fixture = fixture_open(type);
    cl_mem count = make_buffer(fixture, sizeof(cl_uint), NULL);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global uint * count) {
                                        if (get_group_id(0) == 0)
                                            atomic_xchg(count, 0);
                                        atomic_inc(count);
                                    }),
                                    "");
    SET_ARGUMENTS(kernel, ARG(count));
    int losses = 0;
    for (int round = 0; round < ROUNDS; round++) {
        enqueue(fixture, kernel, GROUPS, NULL, NULL);
        assert_ok(clFlush(fixture->queue));
        usleep(1000);
        losses += *(cl_uint *)read_buffer(fixture, count) != GROUPS;
    }
    assert_in_range(losses, 0, MOST_LOSSES);
    fixture_close(fixture);
}

static void first_group_starts_before_the_others(void **state)
{
    assert_succeeded(run_child(*state, count_after_clearing, STRINGS("WEFT_CPU_THREADS=4")));
}

/* Group 0 waits for group 1, which no thread reaches unless groups are handed out one by one. */
static void pass_sums_along(cl_device_type type)
{
    enum { GROUPS = 200 };
    struct fixture *fixture = fixture_open(type);
    cl_mem sums = make_buffer(fixture, (GROUPS + 1) * sizeof(cl_uint), NULL);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global atomic_uint * sums) {
                                        uint group = get_group_id(0), before;
                                        if (group == 1)
                                            atomic_store(sums, 1);
                                        while (!(before = atomic_load(&sums[group])))
                                            continue;
                                        atomic_store(&sums[group + 1], before + group);
                                    }),
                                    "-cl-std=CL3.0");
    RUN_KERNEL(fixture, kernel, RANGE(GROUPS, 1), ARG(sums));
    const cl_uint *actual = read_buffer(fixture, sums);
    for (cl_uint i = 0; i <= GROUPS; i++)
        assert_int_equal(actual[i], 1 + i * (i - 1) / 2);
    fixture_close(fixture);
}

static void groups_that_wait_for_their_neighbours_finish(void **state)
{
    assert_succeeded(run_child(*state, pass_sums_along, STRINGS("WEFT_CPU_THREADS=2")));
    assert_succeeded(run_child(*state, pass_sums_along, STRINGS("WEFT_CPU_THREADS=4")));
}

/* ---- Memory ---- */

enum memory_measure { ADDRESS_SPACE, RESIDENT };

static long mebibytes(enum memory_measure measure)
{
    char line[128], *rest;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    long pages = strtol(line, &rest, 10);
    return (measure == RESIDENT ? strtol(rest, NULL, 10) : pages) * getpagesize() >> 20;
}

static void start_all_threads(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(fixture, "kernel void k(global int *p) { p[get_global_id(0)] = 1; }", "");
    long before = mebibytes(ADDRESS_SPACE);
    RUN_KERNEL(fixture, kernel, RANGE(4096, 1), ARG(make_buffer(fixture, 4096 * sizeof(cl_int), NULL)));
    assert_true(mebibytes(ADDRESS_SPACE) - before < 2048);
    fixture_close(fixture);
}

static void many_threads_take_little_address_space(void **state)
{
    assert_succeeded(
        run_child(*state, start_all_threads, STRINGS("WEFT_CPU_THREADS=64", "MALLOC_ARENA_MAX=1")));
}

/* Runs groups that each need at least 32 MiB of private memory, and asserts that the process gives it back.
 * The memory is on the stack, unless it is live across a barrier. */
static void use_private_memory(struct fixture *fixture, const char *options)
{
    enum { GROUP = 16, ITEMS = 4 * GROUP, MOST_KEPT = 24 };
    cl_mem values = make_buffer(fixture, ITEMS * sizeof(cl_uint), NULL);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global uint * values, uint count) {
                                        uint own[1 << 19], i = get_global_id(0);
                                        for (uint j = 0; j < count; j++)
                                            own[j] = i + j;
                                        PAUSE;
                                        values[i] = own[(values[i] + 7) % count];
                                    }),
                                    options);
    long before = mebibytes(RESIDENT);
    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, GROUP), ARG(values), ARG((cl_uint)1 << 19));
    const cl_uint *actual = read_buffer(fixture, values);
    for (cl_uint i = 0; i < ITEMS; i++)
        assert_int_equal(actual[i], i + 7);
    for (int i = 0; i < 300 && mebibytes(RESIDENT) - before > MOST_KEPT; i++)
        usleep(100000);
    if (mebibytes(RESIDENT) - before > MOST_KEPT)
        fail_msg("with %s, the process keeps %ld MiB", options, mebibytes(RESIDENT) - before);
}

static void use_both_kinds_of_private_memory(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    RUN_KERNEL(fixture, build_kernel(fixture, "kernel void load_the_compiler(global int *p) { *p = 1; }", ""),
               RANGE(1, 1), ARG(make_buffer(fixture, sizeof(cl_int), NULL)));
    use_private_memory(fixture, "-DPAUSE=");
    use_private_memory(fixture, "-DPAUSE=barrier(CLK_GLOBAL_MEM_FENCE)");
    fixture_close(fixture);
}

static void large_private_memory_is_given_back(void **state)
{
    assert_succeeded(run_child(*state, use_both_kinds_of_private_memory, STRINGS("WEFT_CPU_THREADS=1")));
    assert_succeeded(run_child(*state, use_both_kinds_of_private_memory, STRINGS("WEFT_CPU_THREADS=3")));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(brief_kernel_runs_on_another_thread_while_the_host_sleeps),
        ON_CPU(first_group_starts_before_the_others), ON_CPU(groups_that_wait_for_their_neighbours_finish),
        ON_CPU(many_threads_take_little_address_space), ON_CPU(large_private_memory_is_given_back));
}
