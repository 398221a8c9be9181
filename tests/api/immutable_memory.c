/* Tests that no command changes an immutable memory object, or one that is made from it. */
#include "support/objects.h"

enum { IMMUTABLE = CL_MEM_IMMUTABLE_EXT | CL_MEM_COPY_HOST_PTR };

static int numbers[] = {1, 2, 3, 4};
static const cl_image_format format = {CL_R, CL_SIGNED_INT32};

static void assert_cannot_be_written(struct fixture *fixture, cl_mem buffer)
{
    cl_command_queue queue = fixture->queue;
    cl_mem other = make_buffer(fixture, sizeof numbers, NULL);
    assert_status(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, numbers, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_status(clEnqueueFillBuffer(queue, buffer, numbers, 4, 0, 4, NO_EVENTS), CL_INVALID_OPERATION);
    assert_status(clEnqueueCopyBuffer(queue, other, buffer, 0, 0, 4, NO_EVENTS), CL_INVALID_OPERATION);
    assert_refused(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4, NO_EVENTS, &status),
                   CL_INVALID_OPERATION);
    assert_ok(clEnqueueMigrateMemObjects(
        queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, NO_EVENTS));
    assert_buffer(fixture, buffer, numbers, COUNT_OF(numbers));
}

static void buffer_and_its_parts_keep_their_contents(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer =
        own_memory(fixture, clCreateBuffer(fixture->context, IMMUTABLE, sizeof numbers, numbers, NULL));
    cl_buffer_region all = {0, sizeof numbers};
    assert_cannot_be_written(fixture, buffer);
    assert_cannot_be_written(
        fixture, own_memory(fixture, clCreateSubBuffer(buffer, CL_MEM_READ_ONLY, CL_BUFFER_CREATE_TYPE_REGION,
                                                       &all, NULL)));
    assert_refused(clCreateSubBuffer(buffer, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &all, &status),
                   CL_INVALID_VALUE);
    assert_refused(clCreateBuffer(fixture->context, CL_MEM_IMMUTABLE_EXT, 4, NULL, &status),
                   CL_INVALID_VALUE);
    assert_refused(clCreateBuffer(fixture->context, IMMUTABLE | CL_MEM_WRITE_ONLY, 4, numbers, &status),
                   CL_INVALID_VALUE);
}

static void kernels_can_only_read_an_image(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer =
        own_memory(fixture, clCreateBuffer(fixture->context, IMMUTABLE, sizeof numbers, numbers, NULL));
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 2, 2, .buffer = buffer};
    assert_refused(clCreateImage(fixture->context, CL_MEM_READ_ONLY, &format, &description, NULL, &status),
                   CL_INVALID_VALUE);
    cl_mem image = own_memory(
        fixture, clCreateImage(fixture->context, CL_MEM_IMMUTABLE_EXT, &format, &description, NULL, NULL));
    assert_status(
        clEnqueueFillImage(fixture->queue, image, numbers, (size_t[3]){0}, (size_t[]){1, 1, 1}, NO_EVENTS),
        CL_INVALID_OPERATION);

    cl_mem out = make_buffer(fixture, sizeof(int), NULL);
    cl_kernel reader = build_kernel(
        fixture, "kernel void k(image2d_t i, global int *p) { *p = read_imagei(i, (int2)(0, 1)).x; }", NULL);
    RUN_KERNEL(fixture, reader, RANGE(1, 1), ARG(image), ARG(out));
    assert_buffer(fixture, out, &numbers[2], 1);
    cl_kernel writer =
        build_kernel(fixture, "kernel void k(write_only image2d_t i) { write_imagei(i, (int2)0, 0); }", NULL);
    assert_status(clSetKernelArg(writer, 0, sizeof(cl_mem), &image), CL_INVALID_ARG_VALUE);
}

static void kernels_can_only_read_a_buffer(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer =
        own_memory(fixture, clCreateBuffer(fixture->context, IMMUTABLE, sizeof numbers, numbers, NULL));
    cl_mem out = make_buffer(fixture, sizeof(int), NULL);
    cl_kernel kernel =
        build_kernel(fixture, "kernel void k(global int *in, global int *out) { *out = in[2]; }", NULL);
    assert_status(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffer), CL_INVALID_ARG_VALUE);
    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(buffer), ARG(out));
    assert_buffer(fixture, out, &numbers[2], 1);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(buffer_and_its_parts_keep_their_contents),
                     ON_EACH_DEVICE(kernels_can_only_read_a_buffer),
                     ON_EACH_DEVICE_WITH(kernels_can_only_read_an_image, NEEDS_IMAGES));
}
