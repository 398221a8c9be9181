/* Tests things that applications do and that drivers are known to mishandle. */
#include "support/support.h"

#include <dlfcn.h>
#include <fenv.h>
#include <glob.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1 << 20 };

/* Runs a kernel large enough to use every thread, and checks its rounding: the sum is 1 when rounded to
 * nearest, and more when rounded upward. */
static void assert_computes(struct fixture *fixture)
{
    cl_kernel kernel = build_kernel(
        fixture, "kernel void add(global float *v, float one) { v[get_global_id(0)] = one + 0x1p-30f; }",
        NULL);
    cl_mem values = make_buffer(fixture, COUNT * sizeof(float), NULL);
    float *ones = host_memory(fixture, COUNT * sizeof *ones);

    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    const size_t sizes[] = {1, 1, COUNT};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        RUN_KERNEL(fixture, kernel, RANGE(sizes[i], 0), ARG(values), ARG(1.0F));
        assert_buffer(fixture, values, ones, sizes[i]);
    }
}

static void compute(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);

    assert_computes(fixture);
    fixture_close(fixture);
}

static void compute_while_rounding_upward(cl_device_type type)
{
    volatile float tiny = 0x1p-30F;

    assert_int_equal(fesetround(FE_UPWARD), 0);
    compute(type);
    assert_true(1 + tiny > 1);
}

static void rounding_mode_stays_with_the_host(void **state)
{
    assert_succeeded(run_child(*state, compute_while_rounding_upward, NULL));
}

static pid_t thread_at(const glob_t *threads, size_t index)
{
    return (pid_t)strtol(strrchr(threads->gl_pathv[index], '/') + 1, NULL, 10);
}

static void compute_on_one_processor(cl_device_type type)
{
    cpu_set_t one, found;
    cl_uint units;
    glob_t threads;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(glob("/proc/self/task/*", 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) /* An emulator has a thread of its own. */
        assert_int_equal(sched_setaffinity(thread_at(&threads, i), sizeof one, &one), 0);
    globfree(&threads);

    struct fixture *fixture = fixture_open(type);
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    assert_int_equal(units, 1);
    assert_computes(fixture);

    assert_int_equal(glob("/proc/self/task/*", 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++)
        assert_true(sched_getaffinity(thread_at(&threads, i), sizeof found, &found) ||
                    CPU_EQUAL(&found, &one));
    globfree(&threads);
    fixture_close(fixture);
}

static void threads_keep_to_the_affinity_mask(void **state)
{
    assert_succeeded(run_child(*state, compute_on_one_processor, NULL));
}

static void compute_beside_llvm(cl_device_type type)
{
    /* Clang needs this library, so it is wherever Weft can be built. */
    void *llvm = dlopen("libLLVM.so.22.1", RTLD_LAZY | RTLD_GLOBAL);
    assert_non_null(llvm);
    void *context = ((void *(*)(void))dlsym(llvm, "LLVMContextCreate"))();

    compute(type);
    ((void (*)(void *))dlsym(llvm, "LLVMContextDispose"))(context);
}

static void another_llvm_may_be_loaded(void **state)
{
    if (getenv("TEST_EMULATOR")) /* A cross build has only LLVM's static libraries. */
        skip();
    assert_succeeded(run_child(*state, compute_beside_llvm, STRINGS("WEFT_CACHE_SIZE=0")));
}

static void list_fork_and_compute(cl_device_type type)
{
    cl_platform_id platform;
    cl_uint count;
    int status;

    assert_ok(clGetPlatformIDs(1, &platform, NULL));
    assert_ok(clGetDeviceIDs(platform, type, 0, NULL, &count));
    pid_t worker = fork();
    compute(type);
    if (!worker)
        _exit(EXIT_SUCCESS);
    assert_int_equal(waitpid(worker, &status, 0), worker);
    assert_int_equal(status, 0);
}

static void parent_and_child_both_work_after_listing_devices(void **state)
{
    assert_succeeded(run_child(*state, list_fork_and_compute, NULL));
}

static void commands_complete_after_their_owners_are_released(void **state)
{
    struct fixture *fixture = *state;
    const char *source = "kernel void next(global int *value) { ++*value; }";
    int value = 41;
    cl_context context = clCreateContext(NULL, 1, &fixture->device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, fixture->device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), read;

    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = SET_ARGUMENTS(clCreateKernel(program, "next", NULL), ARG(buffer));
    assert_ok(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    assert_ok(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof value, &value, 0, NULL, &read));
    assert_ok(clReleaseContext(context));
    assert_ok(clReleaseProgram(program));
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clReleaseCommandQueue(queue));
    assert_ok(clReleaseMemObject(buffer));
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clWaitForEvents(1, &read));
    assert_int_equal(value, 42);
    assert_ok(clReleaseEvent(gate));
    assert_ok(clReleaseEvent(read));
}

struct request {
    cl_command_queue queue;
    cl_mem buffer;
    cl_event done;
};

static void CL_CALLBACK fill_and_signal(cl_event event, cl_int status, void *argument)
{
    const struct request *request = argument;

    status |= clEnqueueFillBuffer(request->queue, request->buffer, &(int){7}, sizeof(int), 0, sizeof(int), 0,
                                  NULL, NULL);
    status |= clFlush(request->queue);
    status |= clReleaseEvent(event);
    clSetUserEventStatus(request->done, status);
}

static void callback_may_enqueue_and_release_its_event(void **state)
{
    struct fixture *fixture = *state;

    for (int is_late = 0; is_late < 2; is_late++) {
        struct request request = {fixture->queue, make_buffer(fixture, sizeof(int), NULL),
                                  clCreateUserEvent(fixture->context, NULL)};
        cl_event gate = clCreateUserEvent(fixture->context, NULL), marker;
        assert_ok(clEnqueueMarkerWithWaitList(fixture->queue, !is_late, is_late ? NULL : &gate, &marker));
        if (is_late)
            assert_ok(clFinish(fixture->queue));
        assert_ok(clSetEventCallback(marker, CL_COMPLETE, fill_and_signal, &request));
        assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_ok(clWaitForEvents(1, &request.done));
        assert_int_equal(*(int *)read_buffer(fixture, request.buffer), 7);
        assert_ok(clReleaseEvent(gate));
        assert_ok(clReleaseEvent(request.done));
    }
}

static void overlapping_sub_buffers_act_on_their_parent(void **state)
{
    struct fixture *fixture = *state;
    cl_uint bits;

    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    size_t step = bits / 8;
    char *expected = host_memory(fixture, 3 * step);
    cl_mem whole = make_buffer(fixture, 3 * step, NULL);
    cl_mem first =
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, step + 5}, NULL);
    cl_mem second =
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){step, step + 3}, NULL);

    assert_ok(clEnqueueFillBuffer(fixture->queue, first, "\1", 1, 0, step + 5, 0, NULL, NULL));
    RUN_KERNEL(fixture,
               build_kernel(fixture, "kernel void add(global char *c) { c[get_global_id(0)] += 2; }", NULL),
               RANGE(step + 3, 0), ARG(second));
    assert_ok(clEnqueueCopyBuffer(fixture->queue, second, first, 4, 0, 2, 0, NULL, NULL));
    char *mapped =
        clEnqueueMapBuffer(fixture->queue, first, CL_TRUE, CL_MAP_WRITE, step, 1, 0, NULL, NULL, NULL);
    *mapped += 10;
    assert_ok(clEnqueueUnmapMemObject(fixture->queue, first, mapped, 0, NULL, NULL));

    for (size_t i = 0; i < 2 * step + 3; i++)
        expected[i] = (char)((i < step + 5) + 2 * (i >= step) + 10 * (i == step));
    expected[0] = 3;
    expected[1] = 2;
    assert_buffer(fixture, whole, expected, 3 * step);
    assert_ok(clReleaseMemObject(first));
    assert_ok(clReleaseMemObject(second));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(rounding_mode_stays_with_the_host),
                     ON_CPU(threads_keep_to_the_affinity_mask), ON_CPU(another_llvm_may_be_loaded),
                     ON_CPU(parent_and_child_both_work_after_listing_devices),
                     ON_EACH_DEVICE(commands_complete_after_their_owners_are_released),
                     ON_EACH_DEVICE(callback_may_enqueue_and_release_its_event),
                     ON_EACH_DEVICE(overlapping_sub_buffers_act_on_their_parent));
}
