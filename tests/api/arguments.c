/* Tests kernel arguments and the queries about them. */
#include "support/support.h"

static const char mixed_source[] = SOURCE(kernel __attribute__((reqd_work_group_size(4, 1, 1))) void mixed(
    global volatile int *restrict out, constant float4 *table, local short *shared, ushort count,
    read_only image2d_t image, sampler_t sampler) {
    local int fixed[16];
    fixed[count] = *shared;
    *out = fixed[1];
});

static void values_of_every_alignment_arrive_as_copies(void **state)
{
    static const char source[] = SOURCE(
        typedef struct {
            char tag;
            float3 place;
            short last;
        } item;
        kernel void add(char a, item b, short c, float3 d, uchar e, long16 f, global int *out) {
            int i = get_global_id(0);
            b.last += i;
            out[i] = a + b.tag + b.place.z + b.last + c + d.z + e + f.sf;
        });
    struct fixture *fixture = *state;
    struct {
        char tag;
        cl_float3 place;
        short last;
    } item = {2, {{0, 0, 4}}, 8};
    cl_float3 vector = {{0, 0, 32}};
    cl_long16 wide = {.s[15] = 256};
    cl_mem out = make_buffer(fixture, 3 * sizeof(int), NULL);

    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(3, 3), ARG((char)-1), ARG(item),
               ARG((short)16), ARG(vector), ARG((cl_uchar)200), ARG(wide), ARG(out));
    assert_buffer(fixture, out, ((int[]){517, 518, 519}), 3);
}

static void local_arguments_are_apart_and_aligned(void **state)
{
    static const char source[] = SOURCE(
        kernel void fill(local char *a, local long16 *b, local char *c, global int *out, global int *none) {
            a[2] = 1;
            *b = 2;
            c[0] = 4;
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = a[2] + b->s0 + b->sf + c[0] + (size_t)b % 128 + 100 * !none;
        });
    struct fixture *fixture = *state;
    cl_mem out = make_buffer(fixture, sizeof(int), NULL);

    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(1, 1), ARG_LOCAL(3), ARG_LOCAL(128),
               ARG_LOCAL(1), ARG(out), ARG((cl_mem)NULL));
    assert_int_equal(*(int *)read_buffer(fixture, out), 109);
}

static void cxx_references_are_set_as_pointers_are(void **state)
{
    static const char source[] = SOURCE(
        struct image_size { int width; };
        kernel void add(global image_size & out, constant int &in, local int &shared) {
            shared = in + 1;
            out.width = shared;
        });
    struct fixture *fixture = *state;
    cl_mem out = make_buffer(fixture, sizeof(int), NULL), in = make_buffer(fixture, sizeof(int), &(int){6});

    RUN_KERNEL(fixture, build_kernel(fixture, source, "-cl-std=CLC++2021"), RANGE(1, 1), ARG(out), ARG(in),
               ARG_LOCAL(sizeof(int)));
    assert_int_equal(*(int *)read_buffer(fixture, out), 7);
}

static void older_programs_may_have_their_own_queue_t(void **state)
{
    static const char source[] = SOURCE(
        typedef struct { int head, tail; } queue_t;
        kernel void count(global int *out, queue_t queue) { *out = queue.tail - queue.head; });
    struct fixture *fixture = *state;
    cl_mem out = make_buffer(fixture, sizeof(int), NULL);
    cl_int2 queue = {{2, 7}};

    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(1, 1), ARG(out), ARG(queue));
    assert_int_equal(*(int *)read_buffer(fixture, out), 5);
}

static void launches_and_clones_keep_the_arguments_they_had(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, "kernel void put(global int *out, int at) { out[at] = at + 1; }", NULL);
    cl_mem out = make_buffer(fixture, 3 * sizeof(int), NULL);
    cl_event gate = clCreateUserEvent(fixture->context, NULL);

    assert_ok(clEnqueueTask(fixture->queue, SET_ARGUMENTS(kernel, ARG(out), ARG(0)), 1, &gate, NULL));
    cl_kernel clone = clCloneKernel(SET_ARGUMENTS(kernel, ARG(out), ARG(1)), NULL);
    assert_ok(clEnqueueTask(fixture->queue, SET_ARGUMENTS(kernel, ARG(out), ARG(2)), 0, NULL, NULL));
    assert_ok(clEnqueueTask(fixture->queue, clone, 0, NULL, NULL));
    assert_ok(clReleaseKernel(clone));
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clReleaseEvent(gate));
    assert_buffer(fixture, out, ((int[]){1, 2, 3}), 3);
}

static void wrong_arguments_get_their_codes(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, mixed_source, NULL);
    cl_mem buffer = make_buffer(fixture, 16, NULL);
    int number = 0;

    assert_status(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL),
                  CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    assert_status(clSetKernelArg(kernel, 6, sizeof number, &number), CL_INVALID_ARG_INDEX);
    assert_status(clSetKernelArg(kernel, 0, sizeof number, &number), CL_INVALID_ARG_SIZE);
    assert_status(clSetKernelArg(kernel, 0, sizeof(cl_mem), &fixture->queue), CL_INVALID_MEM_OBJECT);
    assert_status(clSetKernelArg(kernel, 2, sizeof number, &number), CL_INVALID_ARG_VALUE);
    assert_status(clSetKernelArg(kernel, 3, sizeof(short), NULL), CL_INVALID_ARG_VALUE);
    assert_status(clSetKernelArg(kernel, 3, sizeof number, &number), CL_INVALID_ARG_SIZE);
    assert_contains(fixture->message,
                    "argument 3 ('count') of kernel 'mixed' is a ushort, which takes 2 bytes, not 4");
    assert_status(clSetKernelArg(kernel, 4, sizeof(cl_mem), &buffer), CL_INVALID_MEM_OBJECT);
    assert_status(clSetKernelArg(kernel, 5, sizeof(cl_mem), &buffer), CL_INVALID_SAMPLER);
    assert_status(clSetKernelArgSVMPointer(kernel, 3, NULL), CL_INVALID_ARG_VALUE);
    assert_status(clEnqueueTask(fixture->queue, SET_ARGUMENTS(kernel, ARG(buffer)), 0, NULL, NULL),
                  CL_INVALID_KERNEL_ARGS);
    assert_contains(fixture->message, "'table'");
}

static void assert_argument(cl_kernel kernel, cl_uint index, const char *type, cl_uint space,
                            cl_ulong qualifiers)
{
    char text[32];
    cl_uint number;
    cl_ulong bits;

    assert_ok(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
    assert_string_equal(text, type);
    assert_ok(
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof number, &number, NULL));
    assert_int_equal(number, space);
    assert_ok(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof bits, &bits, NULL));
    assert_int_equal(bits, qualifiers);
}

static void queries_describe_the_kernel(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, mixed_source, "-cl-kernel-arg-info");
    char text[64];
    size_t sizes[3];
    cl_ulong local_size;

    assert_argument(kernel, 0, "int*", CL_KERNEL_ARG_ADDRESS_GLOBAL,
                    CL_KERNEL_ARG_TYPE_VOLATILE | CL_KERNEL_ARG_TYPE_RESTRICT);
    assert_argument(kernel, 1, "float4*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST);
    assert_argument(kernel, 2, "short*", CL_KERNEL_ARG_ADDRESS_LOCAL, 0);
    assert_argument(kernel, 3, "ushort", CL_KERNEL_ARG_ADDRESS_PRIVATE, 0);
    assert_argument(kernel, 4, "image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, 0);
    assert_ok(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL));
    assert_string_equal(text, "reqd_work_group_size(4,1,1)");
    assert_ok(
        clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof sizes, sizes, NULL));
    assert_elements(sizes, ((size_t[]){4, 1, 1}), 3);
    assert_ok(clSetKernelArg(kernel, 2, 100, NULL));
    assert_ok(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_size, &local_size,
                                       NULL));
    assert_int_equal(local_size, 164);
}

/* ---- Aliasing arguments ---- */

/* Each kernel stores through two pointers to the same bytes. It gives 2 if it sees the second store, and 1 if
 * the compiler wrongly assumed that the pointers differ. */

static const char aliasing_source[] = SOURCE(
    kernel void direct(global int *a, global int *b, global int *out) {
        *a = 1;
        *b = 2;
        *out = *a;
    } kernel void indirect(global int *a, global ulong *b, global int *out) {
        *a = 1;
        *(global int *)*b = 2;
        *out = *a;
    } typedef struct { global int *to; } link;
    kernel void linked(global int *a, global link *b, global int *out) {
        *a = 1;
        *b->to = 2;
        *out = *a;
    });

static void assert_sees_store(struct fixture *fixture, cl_kernel kernel)
{
    cl_mem out = make_buffer(fixture, sizeof(int), NULL);

    assert_ok(clSetKernelArg(kernel, 2, sizeof(cl_mem), &out));
    launch(fixture, kernel, RANGE(1, 1));
    assert_int_equal(*(int *)read_buffer(fixture, out), 2);
}

static void buffers_that_overlap_are_not_assumed_apart(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        program_kernel(fixture, build_program(fixture, aliasing_source, "-cl-std=CL2.0"), "direct");
    cl_mem whole = make_buffer(fixture, 64, NULL), other = make_buffer(fixture, 64, NULL);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL);

    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(whole), ARG(other), ARG(make_buffer(fixture, 4, NULL)));
    assert_sees_store(fixture, SET_ARGUMENTS(kernel, ARG(whole), ARG(whole)));
    assert_sees_store(fixture, SET_ARGUMENTS(kernel, ARG(whole), ARG(part)));
    assert_ok(clReleaseMemObject(part));
}

static void pointers_found_in_memory_may_reach_any_argument(void **state)
{
    struct fixture *fixture = *state;
    cl_program program = build_program(fixture, aliasing_source, "-cl-std=CL2.0");
    int *target = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE, sizeof *target, 0);
    void *holder = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE, sizeof target, 0);
    const char *names[] = {"direct", "indirect", "linked"};

    assert_ok(clEnqueueSVMMemcpy(fixture->queue, CL_TRUE, holder, (const void *)&target, sizeof target, 0,
                                 NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cl_kernel kernel = program_kernel(fixture, program, names[i]);
        assert_ok(clSetKernelArgSVMPointer(kernel, 0, target));
        assert_ok(clSetKernelArgSVMPointer(kernel, 1, i ? holder : target));
        assert_sees_store(fixture, kernel);
    }
    clSVMFree(fixture->context, target);
    clSVMFree(fixture->context, holder);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(values_of_every_alignment_arrive_as_copies),
                     ON_EACH_DEVICE(local_arguments_are_apart_and_aligned),
                     ON_EACH_DEVICE(cxx_references_are_set_as_pointers_are),
                     ON_EACH_DEVICE(older_programs_may_have_their_own_queue_t),
                     ON_EACH_DEVICE(launches_and_clones_keep_the_arguments_they_had),
                     ON_CPU(wrong_arguments_get_their_codes), ON_EACH_DEVICE(queries_describe_the_kernel),
                     ON_EACH_DEVICE(buffers_that_overlap_are_not_assumed_apart),
                     ON_EACH_DEVICE_WITH(pointers_found_in_memory_may_reach_any_argument, NEEDS_SVM));
}
