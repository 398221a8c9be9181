/* Tests building, compiling and linking, and the states that a program passes through. */
#include "support/answers.h"

#include <limits.h>
#include <pthread.h>

static void program_reports_each_state(void **state)
{
    struct fixture *fixture = *state;
    cl_program program =
        unbuilt_program(fixture, "kernel void other(void) {} kernel void get(global int *o) { *o = N; }");
    char text[64];
    cl_int status;

    assert_int_equal(build_number(fixture, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    assert_null(clCreateKernel(program, "get", &status));
    assert_status(status, CL_INVALID_PROGRAM_EXECUTABLE);

    assert_ok(clBuildProgram(program, 0, NULL, "-DN=1", NULL, NULL));
    assert_int_equal(build_number(fixture, program, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof text, text, NULL));
    assert_string_equal(text, "other;get");

    assert_status(clBuildProgram(program, 0, NULL, "-DM=1", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_int_equal(build_number(fixture, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
    assert_int_equal(build_number(fixture, program, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_NONE);
    assert_ok(
        clGetProgramBuildInfo(program, fixture->device, CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, NULL));
    assert_string_equal(text, "-DM=1");

    assert_ok(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    assert_int_equal(answer_of(fixture, program), 2);
    assert_status(clBuildProgram(program, 0, NULL, "-DN=3", NULL, NULL), CL_INVALID_OPERATION);
    assert_int_equal(answer_of(fixture, program), 2);
}

static void launch_outlives_the_rebuilding_of_its_program(void **state)
{
    struct fixture *fixture = *state;
    cl_program program = build_program(fixture, source_giving(fixture, "N"), "-DN=5");
    cl_kernel kernel = clCreateKernel(program, "get", NULL);
    cl_mem buffer = make_buffer(fixture, sizeof(int), NULL);
    cl_event gate = clCreateUserEvent(fixture->context, NULL);

    assert_ok(clEnqueueTask(fixture->queue, SET_ARGUMENTS(kernel, ARG(buffer)), 1, &gate, NULL));
    assert_ok(clReleaseKernel(kernel));
    assert_ok(clBuildProgram(program, 0, NULL, "-DN=6", NULL, NULL));
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clReleaseEvent(gate));
    assert_int_equal(*(int *)read_buffer(fixture, buffer), 5);
    assert_int_equal(answer_of(fixture, program), 6);
}

static void CL_CALLBACK count_kernels(cl_program program, void *count)
{
    if (clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof(size_t), count, NULL) != CL_SUCCESS)
        *(size_t *)count = SIZE_MAX;
}

static void callback_sees_the_outcome(void **state)
{
    cl_program program = unbuilt_program(*state, source_giving(*state, "N"));
    size_t count = 0;

    assert_ok(clBuildProgram(program, 0, NULL, "-DN", count_kernels, &count));
    assert_int_equal(count, 1);
    assert_status(clBuildProgram(program, 0, NULL, NULL, count_kernels, &count), CL_BUILD_PROGRAM_FAILURE);
    assert_int_equal(count, SIZE_MAX);
}

static void objects_and_libraries_link(void **state)
{
    struct fixture *fixture = *state;
    cl_program header = unbuilt_program(fixture, "int twice(int); extern constant int base;");
    cl_program user = unbuilt_program(
        fixture, format_text(fixture, "#include \"lib/api.h\"\nstatic int own(void) { return 2; } %s",
                             source_giving(fixture, "twice(base) + own()")));

    assert_ok(clCompileProgram(user, 0, NULL, NULL, 1, &header, (const char *[]){"lib/api.h"}, NULL, NULL));
    cl_program library =
        LINK(fixture, "-create-library",
             compiled_program(fixture,
                              "static int own(int x) { return x; } int twice(int x) { return own(x) + x; }"),
             compiled_program(fixture, "constant int base = 20;"));
    assert_int_equal(build_number(fixture, library, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    assert_int_equal(answer_of(fixture, LINK(fixture, NULL, user, library)), 42);
}

static char *failed_link_log(struct fixture *fixture, const char *first, const char *second)
{
    cl_program inputs[] = {compiled_program(fixture, first), compiled_program(fixture, second)};
    cl_int status;
    cl_program program = clLinkProgram(fixture->context, 0, NULL, NULL, 2, inputs, NULL, NULL, &status);

    assert_status(status, CL_LINK_PROGRAM_FAILURE);
    return build_log(fixture, own_program(fixture, program));
}

static void failed_link_names_the_symbol(void **state)
{
    const char *user = "int part(int); kernel void get(global int *out) { *out = part(1); }";

    assert_contains(failed_link_log(*state, user, "int other(void) { return 1; }"),
                    "'part' is called but never defined");
    assert_contains(failed_link_log(*state, user, "int part(float2 x) { return 1; }"),
                    "'part' is called with other types");
    assert_contains(failed_link_log(*state, "int part(void) { return 1; }", "int part(void) { return 2; }"),
                    "part");
}

static void link_needs_compiled_inputs(void **state)
{
    struct fixture *fixture = *state;
    cl_program inputs[] = {compiled_program(fixture, ""), unbuilt_program(fixture, "")};
    cl_int status;

    assert_null(clLinkProgram(fixture->context, 0, NULL, NULL, 2, inputs, NULL, NULL, &status));
    assert_status(status, CL_INVALID_OPERATION);
    assert_null(clLinkProgram(fixture->context, 0, NULL, "-DN", 1, inputs, NULL, NULL, &status));
    assert_status(status, CL_INVALID_LINKER_OPTIONS);
}

static void what_no_device_can_run_fails_the_build(void **state)
{
    struct fixture *fixture = *state;

    assert_contains(
        failed_build_log(
            fixture, "int f(int n) { return n ? f(n - 1) : 0; } kernel void k(global int *o) { *o = f(*o); }",
            NULL),
        "'f' is recursive");
    assert_contains(failed_build_log(fixture, "kernel void k(void) { asm(\"no such instruction;\"); }", NULL),
                    "error");
}

struct builder {
    pthread_t thread;
    cl_program program;
    cl_int status;
};

static void *build_on_thread(void *argument)
{
    struct builder *builder = argument;

    builder->status = clBuildProgram(builder->program, 0, NULL, NULL, NULL, NULL);
    return NULL;
}

static void threads_with_small_stacks_build_side_by_side(void **state)
{
    struct fixture *fixture = *state;
    struct builder builders[8];
    pthread_attr_t attributes;

    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, MAX(64 << 10, PTHREAD_STACK_MIN)), 0);
    for (int i = 0; i < (int)COUNT_OF(builders); i++) {
        builders[i].program =
            unbuilt_program(fixture, source_giving(fixture, format_text(fixture, "abs(-%d)", i)));
        assert_int_equal(pthread_create(&builders[i].thread, &attributes, build_on_thread, &builders[i]), 0);
    }
    for (int i = 0; i < (int)COUNT_OF(builders); i++) {
        assert_int_equal(pthread_join(builders[i].thread, NULL), 0);
        assert_ok(builders[i].status);
        assert_int_equal(answer_of(fixture, builders[i].program), i);
    }
    pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(program_reports_each_state),
                     ON_EACH_DEVICE(launch_outlives_the_rebuilding_of_its_program),
                     ON_CPU(callback_sees_the_outcome), ON_EACH_DEVICE(objects_and_libraries_link),
                     ON_CPU(failed_link_names_the_symbol), ON_CPU(link_needs_compiled_inputs),
                     ON_EACH_DEVICE(what_no_device_can_run_fails_the_build),
                     ON_EACH_DEVICE(threads_with_small_stacks_build_side_by_side));
}
