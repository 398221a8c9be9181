/* Fails allocations in turn, each in a process of its own: all that Weft makes on the application's thread,
 * and a sample of those on its own threads, most of which are LLVM's. TEST_STRIDE=1 fails all of those too.
 */
#include "support/objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/wait.h>

enum {
    COUNT = 64,
    SIZE = COUNT * sizeof(cl_int),
    MAX_OBJECTS = 32,
    MAX_BLOCKS = 4096,
    LINKER_SIZE = 1 << 17,
    TIMEOUT_SECONDS = 120,
    EXIT_NONE_LEFT = 100
};

/* ---- The allocator ---- */

static atomic_long countdown; /* The allocation that takes this from 1 to 0 fails. */
static bool counts_other_threads;
static _Thread_local bool is_application;
static _Atomic(void *) live_blocks[MAX_BLOCKS];

#define NEXT(name)                 \
    static __typeof__(name) *next; \
    if (!next)                     \
    next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

static bool must_fail(void)
{
    if (countdown <= 0 || is_application == counts_other_threads)
        return false;
    if (--countdown)
        return false;
    errno = ENOMEM;
    return true;
}

static bool swap_block(void *old, void *new)
{
    for (size_t i = 0; i < MAX_BLOCKS; i++)
        if (live_blocks[i] == old && atomic_compare_exchange_strong(&live_blocks[i], &(void *){old}, new))
            return true;
    return false;
}

static atomic_int live_count;

static void *watch(void *block)
{
    if (block && is_application)
        live_count += swap_block(NULL, block);
    return block;
}

static void forget(void *block)
{
    if (block && live_count)
        live_count -= swap_block(block, NULL);
}

/* Tells whether the dynamic linker is allocating. Its blocks are not counted as leaks: they belong to
 * threads, which outlive the OpenCL objects. */
static bool is_linker(const void *caller)
{
    return (uintptr_t)caller - getauxval(AT_BASE) < LINKER_SIZE;
}

/* The dynamic linker's calls never fail, because it ends the process if it gets no memory for thread-local
 * variables. */
void *malloc(size_t size)
{
    NEXT(malloc);
    if (is_linker(__builtin_return_address(0)))
        return next(size);
    return must_fail() ? NULL : watch(next(size));
}

void *calloc(size_t nmemb, size_t size)
{
    NEXT(calloc);
    if (must_fail())
        return NULL;
    return is_linker(__builtin_return_address(0)) ? next(nmemb, size) : watch(next(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
    NEXT(realloc);
    if (must_fail())
        return NULL;
    forget(ptr);
    return watch(next(ptr, size));
}

/* Aligned blocks are not tracked, because Weft caches them for reuse or keeps them with a thread pool. Any
 * other that leaked would keep its context alive, which the test checks. */
void *aligned_alloc(size_t alignment, size_t size)
{
    NEXT(aligned_alloc);
    return must_fail() ? NULL : next(alignment, size);
}

void free(void *ptr)
{
    NEXT(free);
    forget(ptr);
    next(ptr);
}

/* ---- A program that uses every kind of object, and stops at its first error ---- */

struct run {
    struct fixture *fixture;
    struct {
        void *handle;
        cl_int (*release)(void *);
    } objects[MAX_OBJECTS];
    size_t object_count;
    cl_int status;
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer;
    cl_kernel kernel;
    atomic_int contexts_left;
};

#define STEP(call)                                \
    do {                                          \
        if ((run->status = (call)) != CL_SUCCESS) \
            return;                               \
    } while (0)
#define MAKE(variable, releaser, call) STEP(keep(run, (variable) = (call), (cl_int (*)(void *))(releaser)))

static cl_int keep(struct run *run, void *handle, cl_int (*release)(void *))
{
    assert_int_equal(handle != NULL, run->status == CL_SUCCESS);
    if (handle) {
        run->objects[run->object_count].handle = handle;
        run->objects[run->object_count++].release = release;
    }
    return run->status;
}

static void CL_CALLBACK note_end(cl_context context, void *run)
{
    (void)context;
    ((struct run *)run)->contexts_left--;
}

static void CL_CALLBACK ignore_event(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
}

static void set_up(struct run *run)
{
    static const char *source = "kernel void k(global int *a) { a[get_global_id(0)] += 2; }";
    static cl_int zeros[COUNT];
    cl_mem_properties addressed[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    cl_int *status = &run->status;
    cl_program program;

    MAKE(run->context, clReleaseContext, clCreateContext(NULL, 1, &run->fixture->device, NULL, NULL, status));
    STEP(clSetContextDestructorCallback(run->context, note_end, run));
    run->contexts_left++;
    MAKE(run->queue, clReleaseCommandQueue,
         clCreateCommandQueue(run->context, run->fixture->device, 0, status));
    MAKE(run->buffer, clReleaseMemObject,
         clCreateBufferWithProperties(run->context, addressed, CL_MEM_COPY_HOST_PTR, SIZE, zeros, status));
    MAKE(program, clReleaseProgram, clCreateProgramWithSource(run->context, 1, &source, NULL, status));
    STEP(clBuildProgram(program, 0, NULL, "-D UNUSED=1", NULL, NULL));
    MAKE(run->kernel, clReleaseKernel, clCreateKernel(program, "k", status));
    STEP(clSetKernelArg(run->kernel, 0, sizeof(cl_mem), &run->buffer));
}

static void use_other_objects(struct run *run)
{
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_int *status = &run->status;
    cl_mem image, part;
    cl_sampler sampler;
    cl_event event;
    size_t size = 0;

    STEP(clGetDeviceInfo(run->fixture->device, CL_DEVICE_EXTENSIONS, 0, NULL, &size));
    MAKE(sampler, clReleaseSampler, clCreateSamplerWithProperties(run->context, NULL, status));
    MAKE(image, clReleaseMemObject, clCreateImage2D(run->context, 0, &format, 4, 4, 0, NULL, status));
    MAKE(part, clReleaseMemObject,
         clCreateSubBuffer(run->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 128},
                           status));
    STEP(clEnqueueCopyBufferToImage(run->queue, part, image, 0, (size_t[3]){0}, (size_t[]){4, 4, 1},
                                    NO_EVENTS));
    MAKE(event, clReleaseEvent, clCreateUserEvent(run->context, status));
    STEP(clSetUserEventStatus(event, CL_COMPLETE));
    STEP(clSetEventCallback(event, CL_COMPLETE, ignore_event, NULL));

    void *shared = EXTENSION(run->fixture, clSharedMemAllocINTEL)(run->context, NULL, NULL, SIZE, 0, status);
    STEP(*status);
    STEP(clEnqueueSVMFree(run->queue, 1, &shared, NULL, NULL, 1, &event, NULL));
}

static void record_and_replay(struct run *run)
{
    struct fixture *fixture = run->fixture;
    cl_command_buffer_properties_khr properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR,
                                                     CL_COMMAND_BUFFER_MUTABLE_KHR, 0};
    cl_command_buffer_update_type_khr type = CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
    cl_mutable_dispatch_config_khr change = {.global_work_size = &(size_t){COUNT}};
    cl_command_buffer_khr commands;

    MAKE(commands, EXTENSION(fixture, clReleaseCommandBufferKHR),
         EXTENSION(fixture, clCreateCommandBufferKHR)(1, &run->queue, properties, &run->status));
    STEP(EXTENSION(fixture, clCommandNDRangeKernelKHR)(commands, NULL, NULL, run->kernel, 1, NULL,
                                                       &(size_t){1}, NULL, 0, NULL, NULL, &change.command));
    STEP(EXTENSION(fixture, clFinalizeCommandBufferKHR)(commands));
    STEP(EXTENSION(fixture, clUpdateMutableCommandsKHR)(commands, 1, &type, (const void *[]){&change}));
    STEP(EXTENSION(fixture, clEnqueueCommandBufferKHR)(0, NULL, commands, NO_EVENTS));
}

static void launch_and_check(struct run *run)
{
    STEP(clEnqueueNDRangeKernel(run->queue, run->kernel, 1, NULL, &(size_t){COUNT}, NULL, NO_EVENTS));
    STEP(clFinish(run->queue));
    cl_int *mapped =
        clEnqueueMapBuffer(run->queue, run->buffer, CL_TRUE, CL_MAP_READ, 0, SIZE, NO_EVENTS, &run->status);
    STEP(run->status);
    assert_true(mapped[0] == 4 && mapped[COUNT - 1] == 4);
    STEP(clEnqueueUnmapMemObject(run->queue, run->buffer, mapped, NO_EVENTS));
}

static cl_int run_program(struct fixture *fixture)
{
    static void (*const parts[])(struct run *) = {set_up, use_other_objects, record_and_replay,
                                                  launch_and_check};
    struct run run = {.fixture = fixture};

    for (size_t i = 0; i < COUNT_OF(parts) && run.status == CL_SUCCESS; i++)
        parts[i](&run);
    while (run.object_count--)
        assert_ok(run.objects[run.object_count].release(run.objects[run.object_count].handle));
    for (int i = 0; i < 60000 && run.contexts_left; i++)
        usleep(1000);
    assert_int_equal(run.contexts_left, 0);
    return run.status;
}

/* ---- The test ---- */

static bool is_out_of_memory(cl_int status)
{
    return status == CL_OUT_OF_HOST_MEMORY || status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

/* Runs the program with allocation `number` failing, then again without a failure. The second run must
 * succeed, and nothing may leak. */
static int fail_one(struct fixture *fixture, long number)
{
    is_application = true;
    countdown = number;
    cl_int status = run_program(fixture);
    if (countdown > 0)
        return EXIT_NONE_LEFT;
    if (status != CL_SUCCESS && !is_out_of_memory(status))
        fail_msg("allocation %ld gives error %d", number, status);
    assert_ok(run_program(fixture));
    for (int i = 0; i < 10000 && live_count; i++)
        usleep(1000);
    assert_int_equal(live_count, 0);
    return EXIT_SUCCESS;
}

static int fail_in_child(struct fixture *fixture, long number)
{
    int status = 0;
    pid_t child = fork();
    if (!child) {
        alarm(TIMEOUT_SECONDS);
        _exit(fail_one(fixture, number));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (!WIFEXITED(status))
        fail_msg("allocation %ld ends the process with signal %d", number, WTERMSIG(status));
    assert_true(WEXITSTATUS(status) == EXIT_SUCCESS || WEXITSTATUS(status) == EXIT_NONE_LEFT);
    return WEXITSTATUS(status);
}

static void fail_all(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    long number = 0;

    while (fail_in_child(fixture, number) != EXIT_NONE_LEFT)
        number++;
    assert_true(number > 30);
    printf("%ld allocations\n", number - 1);
    fixture_close(fixture);
}

static void fail_on_other_threads(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    long stride = getenv("TEST_STRIDE") ? strtol(getenv("TEST_STRIDE"), NULL, 10) : 499, count = 0;

    counts_other_threads = true;
    assert_ok(run_program(fixture));
    while (fail_in_child(fixture, 1 + count * stride) != EXIT_NONE_LEFT)
        count++;
    assert_true(count * stride > 1000);
    printf("%ld allocations\n", count);
    fixture_close(fixture);
}

static void a_compilation_that_runs_out_of_memory_harms_no_later_one(void **state)
{
    if (getenv("TEST_EMULATOR")) /* QEMU aborts if a child of a process with threads starts one. */
        skip();
    struct child child =
        run_child(*state, fail_on_other_threads, STRINGS("WEFT_DEVICES=cpu", "WEFT_CACHE_SIZE=0"));
    assert_succeeded(child);
    print_message("%s", child.output);
}

static void each_failed_allocation_is_reported_and_leaves_nothing(void **state)
{
    struct child child = run_child(*state, fail_all, STRINGS("WEFT_DEVICES=cpu", "MALLOC_PERTURB_=165"));
    assert_succeeded(child);
    print_message("%s", child.output);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(each_failed_allocation_is_reported_and_leaves_nothing),
                     ON_CPU(a_compilation_that_runs_out_of_memory_harms_no_later_one));
}
