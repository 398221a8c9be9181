/* Tests imported memory and semaphores on the mock, for which they are a file in memory and an eventfd. */
#include "on_mock.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FILE_SIZE = 4096 };

#define MEMORY_HANDLE CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR

static int export_memory(char **bytes)
{
    int descriptor = memfd_create("exported", MFD_CLOEXEC);
    assert_int_equal(ftruncate(descriptor, FILE_SIZE), 0);
    *bytes = mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return descriptor;
}

static void acquire(struct fixture *fixture, cl_mem memory)
{
    assert_ok(
        EXTENSION(fixture, clEnqueueAcquireExternalMemObjectsKHR)(fixture->queue, 1, &memory, NO_EVENTS));
}

static void release_and_finish(struct fixture *fixture, cl_mem memory)
{
    assert_ok(
        EXTENSION(fixture, clEnqueueReleaseExternalMemObjectsKHR)(fixture->queue, 1, &memory, NO_EVENTS));
    assert_ok(clFinish(fixture->queue));
}

/* A mapping leaves a copy on the host, which the next acquisition must make stale. */
ON_MOCK(each_side_sees_the_other_after_a_handover, 1)
{
    char *shared;
    int descriptor = export_memory(&shared);
    cl_mem_properties properties[] =
        {MEMORY_HANDLE, descriptor, CL_MEM_DEVICE_HANDLE_LIST_KHR, (uintptr_t)fixture->device, 0, 0},
                      kept[6];
    cl_mem buffer = clCreateBufferWithProperties(fixture->context, properties, 0, FILE_SIZE, NULL, NULL);
    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_PROPERTIES, sizeof kept, kept, NULL));
    assert_memory_equal(kept, properties, sizeof kept);
    assert_int_equal(fcntl(descriptor, F_GETFD), -1);

    for (char round = 1; round < 4; round++) {
        shared[0] = round;
        acquire(fixture, buffer);
        char *mapped = clEnqueueMapBuffer(fixture->queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 2,
                                          NO_EVENTS, NULL);
        assert_int_equal(mapped[0], round);
        mapped[1] = (char)(10 * round);
        assert_ok(clEnqueueUnmapMemObject(fixture->queue, buffer, mapped, NO_EVENTS));
        release_and_finish(fixture, buffer);
        assert_int_equal(shared[1], 10 * round);
    }
    assert_ok(clReleaseMemObject(buffer));
    assert_int_equal(*counter("mock_import_count"), 0);
}

ON_MOCK(image_has_the_given_pitch, 1)
{
    char *shared, texels[4];
    cl_mem_properties properties[] = {MEMORY_HANDLE, export_memory(&shared), 0};
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 2, 2, .image_row_pitch = 4};
    cl_mem image = own_memory(fixture, clCreateImageWithProperties(fixture->context, properties, 0,
                                                                   &(cl_image_format){CL_R, CL_UNSIGNED_INT8},
                                                                   &description, NULL, NULL));
    memcpy(shared, "ab..cd..", sizeof "ab..cd..");
    acquire(fixture, image);
    assert_ok(clEnqueueReadImage(fixture->queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){2, 2, 1}, 0, 0,
                                 texels, NO_EVENTS));
    assert_memory_equal(texels, "abcd", 4);
}

static cl_int import_status(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                            size_t size)
{
    cl_int status;
    assert_null(clCreateBufferWithProperties(context, properties, flags, size, NULL, &status));
    return status;
}

ON_MOCK(refused_imports_leave_the_descriptor_open, 1)
{
    char *shared;
    cl_context context = fixture->context;
    cl_mem_properties descriptor = export_memory(&shared), plain[] = {MEMORY_HANDLE, descriptor, 0};
    cl_mem_properties negative[] = {MEMORY_HANDLE, (cl_mem_properties)-64, 0};
    cl_mem_properties twice[] = {MEMORY_HANDLE, descriptor, MEMORY_HANDLE, descriptor, 0};
    cl_mem_properties no_handle[] = {CL_MEM_DEVICE_HANDLE_LIST_KHR, (uintptr_t)fixture->device, 0, 0};
    assert_status(import_status(context, plain, 0, FILE_SIZE + 1), CL_INVALID_PROPERTY);
    assert_status(import_status(context, plain, CL_MEM_ALLOC_HOST_PTR, 1), CL_INVALID_VALUE);
    assert_status(import_status(context, negative, 0, 1), CL_INVALID_VALUE);
    assert_status(import_status(context, twice, 0, 1), CL_INVALID_PROPERTY);
    assert_status(import_status(context, no_handle, 0, 1), CL_INVALID_PROPERTY);

    cl_context with_cpu = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    assert_status(import_status(with_cpu, plain, 0, 1), CL_INVALID_DEVICE);
    assert_ok(clReleaseContext(with_cpu));
    assert_int_equal(close(descriptor), 0);
    assert_status(import_status(context, plain, 0, 1), CL_INVALID_PROPERTY);

    cl_mem ordinary = make_buffer(fixture, 1, NULL);
    assert_status(
        EXTENSION(fixture, clEnqueueAcquireExternalMemObjectsKHR)(fixture->queue, 1, &ordinary, NO_EVENTS),
        CL_INVALID_MEM_OBJECT);
}

static cl_semaphore_khr import_semaphore(struct fixture *fixture, int descriptor)
{
    cl_semaphore_properties_khr properties[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR,
                                                CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, descriptor, 0};
    return EXTENSION(fixture, clCreateSemaphoreWithPropertiesKHR)(fixture->context, properties, NULL);
}

/* The first signal follows a launch that has no code yet, and the second a user event. */
ON_MOCK(signal_is_issued_when_its_call_returns, 1)
{
    int descriptor = eventfd(1, EFD_NONBLOCK | EFD_CLOEXEC);
    cl_command_queue queue = fixture->queue;
    cl_semaphore_khr semaphore = import_semaphore(fixture, dup(descriptor));
    assert_ok(EXTENSION(fixture, clEnqueueWaitSemaphoresKHR)(queue, 1, &semaphore, NULL, NO_EVENTS));
    assert_ok(clEnqueueTask(queue, build_kernel(fixture, "kernel void k() {}", NULL), NO_EVENTS));
    assert_ok(EXTENSION(fixture, clEnqueueSignalSemaphoresKHR)(queue, 1, &semaphore, NULL, NO_EVENTS));
    assert_int_equal(take("mock_signal_count"), 1);
    assert_ok(clFinish(queue));
    eventfd_t signals = 0;
    assert_int_equal(eventfd_read(descriptor, &signals), 0);
    assert_int_equal(signals, 1);

    cl_event gate = make_user_event(fixture);
    assert_ok(EXTENSION(fixture, clEnqueueSignalSemaphoresKHR)(queue, 1, &semaphore, NULL, 1, &gate, NULL));
    assert_int_equal(take("mock_signal_count"), 0);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_ok(clFinish(queue));
    assert_int_equal(take("mock_signal_count"), 1);

    assert_ok(EXTENSION(fixture, clReleaseSemaphoreKHR)(semaphore));
    assert_int_equal(*counter("mock_import_count"), 0);
    close(descriptor);
    assert_null(import_semaphore(fixture, descriptor));
}

ON_MOCK(requests_to_export_a_semaphore_get_the_specified_errors, 1)
{
    enum {
        TYPE = CL_SEMAPHORE_TYPE_KHR,
        BINARY = CL_SEMAPHORE_TYPE_BINARY_KHR,
        EXPORT = CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
        OPAQUE = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR
    };
    static const struct {
        cl_semaphore_properties_khr properties[8];
        cl_int status;
    } cases[] = {{{EXPORT, 0, TYPE, BINARY}, CL_SUCCESS},
                 {{EXPORT, OPAQUE, 0, TYPE, BINARY}, CL_INVALID_PROPERTY},
                 {{TYPE, BINARY, EXPORT, 0, EXPORT, 0}, CL_INVALID_PROPERTY},
                 {{TYPE, BINARY, EXPORT, OPAQUE, OPAQUE, 0}, CL_INVALID_VALUE},
                 {{TYPE, BINARY, EXPORT, OPAQUE, 0, OPAQUE, 1000}, CL_INVALID_OPERATION}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cl_int status;
        cl_semaphore_khr semaphore = EXTENSION(fixture, clCreateSemaphoreWithPropertiesKHR)(
            fixture->context, cases[i].properties, &status);
        assert_status(status, cases[i].status);
        if (semaphore)
            assert_ok(EXTENSION(fixture, clReleaseSemaphoreKHR)(semaphore));
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(each_side_sees_the_other_after_a_handover),
                     ON_CPU(image_has_the_given_pitch), ON_CPU(refused_imports_leave_the_descriptor_open),
                     ON_CPU(signal_is_issued_when_its_call_returns),
                     ON_CPU(requests_to_export_a_semaphore_get_the_specified_errors));
}
