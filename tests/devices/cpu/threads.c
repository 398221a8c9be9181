/* Tests the CPU device's threads: how many there are, that they share work exactly, and that they go to
 * sleep. */
#include "support/support.h"

#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

static const char counting[] =
    "kernel void k(global int *p) { p[get_global_id(1) * get_global_size(0) + get_global_id(0)]++; }";

static cl_uint compute_units(struct fixture *fixture)
{
    cl_uint count = 0;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof count, &count, NULL));
    return count;
}

static void enqueue(cl_command_queue queue, cl_kernel kernel, size_t size, size_t local_size)
{
    assert_ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &local_size, 0, NULL, NULL));
}

static void run_on_one_processor(cl_device_type type)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    struct fixture *fixture = fixture_open(type);
    assert_int_equal(compute_units(fixture), 1);
    cl_mem counts = make_buffer(fixture, 4 * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, counting, ""), RANGE(4, 1), ARG(counts));
    assert_buffer(fixture, counts, ((cl_int[]){1, 1, 1, 1}), 4);
    fixture_close(fixture);
}

static void affinity_mask_sets_the_compute_units(void **state)
{
    assert_succeeded(run_child(*state, run_on_one_processor, STRINGS("WEFT_CPU_THREADS=")));
}

enum { CALLERS = 3, ROUNDS = 300, WIDTH = 1003, HEIGHT = 61 };

struct caller {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem counts;
    cl_int status;
};

static void *launch_rounds(void *argument)
{
    struct caller *caller = argument;
    for (int round = 0; round < ROUNDS && !caller->status; round++) {
        caller->status = clEnqueueNDRangeKernel(caller->queue, caller->kernel, 2, NULL,
                                                (size_t[]){WIDTH, HEIGHT}, (size_t[]){16, 2}, 0, NULL, NULL);
        if (round % 7 < 3)
            caller->status |= clFinish(caller->queue);
    }
    caller->status |= clFinish(caller->queue);
    return NULL;
}

static void count_from_several_threads(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_program program = build_program(fixture, counting, "-cl-std=CL3.0");
    struct caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        cl_mem counts = make_buffer(fixture, sizeof(cl_int[HEIGHT][WIDTH]), NULL);
        callers[i] =
            (struct caller){clCreateCommandQueue(fixture->context, fixture->device, 0, NULL),
                            SET_ARGUMENTS(program_kernel(fixture, program, "k"), ARG(counts)), counts, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, launch_rounds, &callers[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(threads[i], NULL);
        assert_ok(callers[i].status);
        const cl_int *counts = read_buffer(fixture, callers[i].counts);
        for (int item = 0; item < WIDTH * HEIGHT; item++)
            assert_int_equal(counts[item], ROUNDS);
        clReleaseCommandQueue(callers[i].queue);
    }
    fixture_close(fixture);
}

static void every_item_runs_once_however_threads_share(void **state)
{
    assert_succeeded(run_child(*state, count_from_several_threads, STRINGS("WEFT_CPU_THREADS=1")));
    assert_succeeded(run_child(*state, count_from_several_threads, STRINGS("WEFT_CPU_THREADS=2")));
    assert_succeeded(run_child(*state, count_from_several_threads, STRINGS("WEFT_CPU_THREADS=7")));
}

/* Each group waits for all the others and for the host. In the first rounds the host arrives early, so that
 * the kernel is measured as a short one. */
static void meet_the_host(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_uint groups = compute_units(fixture);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global atomic_uint * arrived) {
                                        atomic_fetch_add(arrived, 1);
                                        while (atomic_load(arrived) <= get_num_groups(0))
                                            continue;
                                    }),
                                    "-cl-std=CL3.0");
    atomic_uint *arrived =
        clSVMAlloc(fixture->context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof *arrived, 0);
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, arrived));
    for (int round = 0; round < 8; round++) {
        bool is_early = round < 4;
        *arrived = is_early ? groups : 0;
        enqueue(fixture->queue, kernel, groups, 1);
        assert_ok(clFlush(fixture->queue));
        while (!is_early && *arrived < groups)
            usleep(100);
        ++*arrived;
        assert_ok(clFinish(fixture->queue));
        assert_int_equal(*arrived, (is_early ? 2 : 1) * groups + 1);
    }
    clSVMFree(fixture->context, arrived);
    fixture_close(fixture);
}

/* The sums are whole numbers below 2^24, so their order does not matter. */
static void float_atomics_lose_nothing_to_the_host(void **state)
{
    enum { ITEMS = 1 << 20 };
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture, "kernel void k(global atomic_float *sum) { atomic_fetch_sub(sum, 1.0f); }", "-cl-std=CL3.0");
    _Atomic float *sum =
        clSVMAlloc(fixture->context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof *sum, 0);
    *sum = 0;
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, sum));
    enqueue(fixture->queue, kernel, ITEMS, 64);
    assert_ok(clFlush(fixture->queue));
    while (*sum == 0)
        sched_yield();
    for (int i = 0; i < ITEMS; i++)
        for (float seen = *sum; !atomic_compare_exchange_weak(sum, &seen, seen - 2);)
            continue;
    assert_ok(clFinish(fixture->queue));
    assert_true(*sum == -3.0f * ITEMS);
    clSVMFree(fixture->context, sum);
}

static void all_compute_units_run_while_the_host_does_not_wait(void **state)
{
    assert_succeeded(run_child(*state, meet_the_host, STRINGS("WEFT_CPU_THREADS=1")));
    assert_succeeded(run_child(*state, meet_the_host, STRINGS("WEFT_CPU_THREADS=3")));
}

static void helping_leaves_the_rounding_modes_apart(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, "kernel void k(global float *p, float x) { *p = 1.0f + x; }", "");
    cl_mem sum = make_buffer(fixture, sizeof(cl_float), NULL);
    volatile float one = 1, tiny = 0x1p-30F;
    for (int round = 0; round < 20; round++) {
        fesetround(FE_UPWARD);
        RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(sum), ARG((cl_float)tiny));
        volatile float own = one + tiny;
        fesetround(FE_TONEAREST);
        assert_true(own > 1);
        assert_buffer(fixture, sum, (cl_float[]){1}, 1);
    }
}

/* Returns the number of context switches of all other threads, or -1 if one of them is running. */
static long count_turns(void)
{
    long turns = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; turns >= 0 && (task = readdir(tasks));) {
        char path[300], line[200];
        long id = strtol(task->d_name, NULL, 10);
        snprintf(path, sizeof path, "/proc/self/task/%ld/status", id);
        FILE *status = id && id != getpid() ? fopen(path, "r") : NULL;
        while (status && turns >= 0 && fgets(line, sizeof line, status)) {
            if (strstr(line, "(running)"))
                turns = -1;
            else if (strstr(line, "ctxt_switches"))
                turns += strtol(strchr(line, ':') + 1, NULL, 10);
        }
        if (status)
            fclose(status);
    }
    closedir(tasks);
    return turns;
}

static void work_and_rest(cl_device_type type)
{
    enum { ITEMS = 1 << 20 };
    struct fixture *fixture = fixture_open(type);
    RUN_KERNEL(fixture, build_kernel(fixture, counting, ""), RANGE(ITEMS, 64),
               ARG(make_buffer(fixture, ITEMS * sizeof(cl_int), NULL)));
    long before = -1, after = -1;
    for (int attempt = 0; attempt < 100 && (before < 0 || before != after); attempt++) {
        before = count_turns();
        usleep(200000);
        after = count_turns();
    }
    assert_true(before > 0);
    assert_int_equal(before, after);
    fixture_close(fixture);
}

static void idle_threads_never_wake(void **state)
{
#ifdef __SANITIZE_THREAD__
    skip(); /* The thread sanitizer has a thread of its own, which wakes ten times a second. */
#endif
    assert_succeeded(run_child(*state, work_and_rest, STRINGS("WEFT_CPU_THREADS=4")));
}

/* Without SSE4.1, floor is a call into the C library. So are fma and conversions of halves on a processor
 * that lacks their instructions. */
static void use_library_calls(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_uint width = 0;
    assert_ok(
        clGetDeviceInfo(fixture->device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof width, &width, NULL));
    assert_int_equal(width, 4);
    cl_mem values = make_buffer(fixture, 4 * sizeof(cl_float), (cl_float[]){-1.5F, 0.25F, 2.5F, 2049});
    RUN_KERNEL(fixture,
               build_kernel(fixture,
                            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                            "kernel void k(global float *p) {"
                            "    float x = p[get_global_id(0)];"
                            "    p[get_global_id(0)] = fma(floor(x), rint(x), (float)(half)x);"
                            "}",
                            ""),
               RANGE(4, 4), ARG(values));
    assert_buffer(fixture, values, ((cl_float[]){2.5F, 0.25F, 6.5F, 2049 * 2049 + 2048}), 4);
    fixture_close(fixture);
}

static void oldest_instruction_set_still_runs(void **state)
{
    assert_succeeded(run_child(*state, use_library_calls, STRINGS(OLDEST_ISA)));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(affinity_mask_sets_the_compute_units),
                     ON_CPU(every_item_runs_once_however_threads_share),
                     ON_CPU(all_compute_units_run_while_the_host_does_not_wait),
                     ON_CPU(float_atomics_lose_nothing_to_the_host),
                     ON_CPU(helping_leaves_the_rounding_modes_apart), ON_CPU(idle_threads_never_wake),
                     ON_CPU(oldest_instruction_set_still_runs));
}
