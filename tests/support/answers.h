/* Helpers for tests of programs: kernels that write one number, and programs that the fixture owns. */
#pragma once

#include "support/support.h"

/* Runs one work-item of the kernel `get(global int *)`, and returns the number that it wrote. */
static inline int answer_of(struct fixture *fixture, cl_program program)
{
    cl_mem buffer = make_buffer(fixture, sizeof(int), NULL);

    RUN_KERNEL(fixture, program_kernel(fixture, program, "get"), RANGE(1, 1), ARG(buffer));
    return *(int *)read_buffer(fixture, buffer);
}

static inline int answer(struct fixture *fixture, const char *source, const char *options)
{
    return answer_of(fixture, build_program(fixture, source, options));
}

static inline char *source_giving(struct fixture *fixture, const char *expression)
{
    return format_text(fixture, "kernel void get(global int *out) { *out = %s; }", expression);
}

static inline void release_owned_program(void *program)
{
    clReleaseProgram(program);
}

static inline cl_program own_program(struct fixture *fixture, cl_program program)
{
    assert_non_null(program);
    fixture_own(fixture, program, release_owned_program);
    return program;
}

static inline cl_program unbuilt_program(struct fixture *fixture, const char *source)
{
    return own_program(fixture, clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL));
}

static inline cl_program compiled_program(struct fixture *fixture, const char *source)
{
    cl_program program = unbuilt_program(fixture, source);

    assert_ok(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    return program;
}

static inline cl_program linked_program(struct fixture *fixture, const char *options,
                                        const cl_program *inputs, size_t count)
{
    cl_int status;
    cl_program program =
        clLinkProgram(fixture->context, 0, NULL, options, count, inputs, NULL, NULL, &status);

    assert_ok(status);
    return own_program(fixture, program);
}

#define LINK(fixture, options, ...) linked_program(fixture, options, LIST_OF(cl_program, __VA_ARGS__))

static inline cl_int build_number(struct fixture *fixture, cl_program program, cl_program_build_info name)
{
    cl_int number = 0;

    assert_ok(clGetProgramBuildInfo(program, fixture->device, name, sizeof number, &number, NULL));
    return number;
}

static inline void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}
