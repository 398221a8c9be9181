/* Tests which bytes the GPU back end pins, copies and prefetches, and the priorities and times of its
 * streams, by the counters of the mock driver. */
#include "on_mock.h"

enum { MIB = 1 << 20 };

static void assert_prefetched(struct fixture *fixture, size_t to_host, size_t to_gpu)
{
    assert_ok(clFinish(fixture->queue));
    assert_int_equal(take("mock_size_prefetched_to_host"), to_host);
    assert_int_equal(take("mock_size_prefetched_to_gpu"), to_gpu);
}

ON_MOCK(svm_moves_when_it_is_mapped_unmapped_and_migrated, 1)
{
    cl_command_queue queue = fixture->queue;
    char *svm = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE, MIB, 0);
    assert_ok(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, svm, 1000, NO_EVENTS));
    assert_ok(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_READ, svm + 8192, 30, NO_EVENTS));
    assert_prefetched(fixture, 1030, 0);
    assert_ok(clEnqueueSVMUnmap(queue, svm, NO_EVENTS));
    assert_prefetched(fixture, 0, 1000);
    assert_ok(clEnqueueSVMUnmap(queue, svm + 8192, NO_EVENTS));
    assert_prefetched(fixture, 0, 30);

    const void *pointers[] = {svm + 16, svm + 4096};
    assert_ok(clEnqueueSVMMigrateMem(queue, 2, pointers, (size_t[]){0, 5}, 0, NO_EVENTS));
    assert_prefetched(fixture, 0, MIB + 5);
    assert_ok(clEnqueueSVMMigrateMem(queue, 1, pointers, NULL, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    assert_prefetched(fixture, MIB, 0);
    assert_ok(EXTENSION(fixture, clEnqueueMigrateMemINTEL)(queue, svm, 77, 0, NO_EVENTS));
    assert_prefetched(fixture, 0, 77);
    clSVMFree(fixture->context, svm);
}

/* Each copy waits for the one before, which is in the same queue or in the other, in an irregular order. */
ON_MOCK(time_of_a_copy_excludes_its_wait_for_another_queue, 1)
{
    enum { COPIES = 100 };
    cl_command_queue queues[2];
    cl_mem buffers[2];
    for (size_t i = 0; i < 2; i++) {
        queues[i] = clCreateCommandQueue(fixture->context, fixture->device, CL_QUEUE_PROFILING_ENABLE, NULL);
        buffers[i] = make_buffer(fixture, MIB, NULL);
    }
    cl_event events[COPIES];
    for (size_t i = 0; i < COPIES; i++)
        assert_ok(clEnqueueCopyBuffer(queues[i * i / 7 % 2], buffers[i % 2], buffers[1 - i % 2], 0, 0, MIB,
                                      i > 0, i > 0 ? &events[i - 1] : NULL, &events[i]));
    assert_ok(clWaitForEvents(COPIES, events));
    assert_int_equal(take("mock_measured_waits"), 0);
    for (size_t i = 0; i < COPIES; i++)
        assert_ok(clReleaseEvent(events[i]));
    assert_ok(clReleaseCommandQueue(queues[0]) | clReleaseCommandQueue(queues[1]));
}

/* Each queue is released before the next is made, so its stream could be reused. */
ON_MOCK(queues_get_streams_of_their_priority, 1)
{
    static const cl_queue_properties hints[] = {CL_QUEUE_PRIORITY_LOW_KHR, CL_QUEUE_PRIORITY_MED_KHR,
                                                CL_QUEUE_PRIORITY_HIGH_KHR};
    cl_kernel kernel = build_kernel(fixture, "kernel void k() {}", NULL);
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        cl_command_queue queue = clCreateCommandQueueWithProperties(
            fixture->context, fixture->device, (cl_queue_properties[]){CL_QUEUE_PRIORITY_KHR, hints[i], 0},
            NULL);
        assert_ok(clEnqueueTask(queue, kernel, NO_EVENTS));
        assert_ok(clFinish(queue));
        assert_int_equal(take("mock_launch_priority"), i);
        assert_ok(clReleaseCommandQueue(queue));
    }
    cl_int status;
    clCreateCommandQueueWithProperties(fixture->context, fixture->device,
                                       (cl_queue_properties[]){CL_QUEUE_PRIORITY_KHR, 3, 0}, &status);
    assert_status(status, CL_INVALID_VALUE);
}

/* This is how Jetson's GPUs, and all under WSL 2, are used. */
static void share_pinned_memory(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_bitfield svm = 0, usm = 0;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL));
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
                              sizeof usm, &usm, NULL));
    assert_int_equal(svm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    assert_int_equal(usm,
                     CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL);

    take("mock_pinned_size");
    char *bytes = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, MIB, 0);
    assert_non_null(bytes);
    assert_in_range(take("mock_pinned_size"), MIB, 2 * MIB);
    assert_ok(clEnqueueSVMMemFill(fixture->queue, bytes, "x", 1, MIB, NO_EVENTS));
    assert_ok(clEnqueueSVMMap(fixture->queue, CL_TRUE, CL_MAP_READ, bytes, MIB, NO_EVENTS));
    assert_int_equal(bytes[MIB - 1], 'x');
    assert_ok(clEnqueueSVMUnmap(fixture->queue, bytes, NO_EVENTS));
    assert_ok(clEnqueueSVMMigrateMem(fixture->queue, 1, (const void *[]){bytes}, NULL, 0, NO_EVENTS));
    assert_prefetched(fixture, 0, 0);
    clSVMFree(fixture->context, bytes);
    fixture_close(fixture);
}

static void svm_is_pinned_without_concurrent_managed_access(void **state)
{
    run_on_mock(*state, share_pinned_memory, "MOCK_CONCURRENT_MANAGED=0");
}

/* The mock has 1 GiB, and counts managed memory as touched from the start. */
ON_MOCK(touched_svm_counts_once_against_free_memory, 1)
{
    void *blocks[4];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE, (size_t)300 * MIB, 0);
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        assert_int_equal(blocks[i] != NULL, i < 3);
        clSVMFree(fixture->context, blocks[i]);
    }
}

static cl_mem make_unwritten_buffer(struct fixture *fixture, cl_mem_flags flags, size_t size)
{
    return own_memory(fixture, clCreateBuffer(fixture->context, flags, size, NULL, NULL));
}

/* The mock has room for one chunk, so the last buffers get allocations of their own. */
ON_MOCK(middling_buffers_share_a_chunk_without_overlap, 1)
{
    enum { SIZE = 8 * MIB, IN_CHUNK = 8, COUNT = IN_CHUNK + 2 };
    cl_mem buffers[COUNT];
    for (cl_int i = 0; i < COUNT; i++) {
        take("mock_device_allocations");
        buffers[i] = make_unwritten_buffer(fixture, 0, SIZE);
        assert_ok(clEnqueueFillBuffer(fixture->queue, buffers[i], &i, sizeof i, 0, SIZE, NO_EVENTS));
        assert_int_equal(take("mock_device_allocations"), i == 0 || i >= IN_CHUNK);
    }
    for (cl_int i = 0; i < COUNT; i++) {
        const cl_int *values = read_buffer(fixture, buffers[i]);
        assert_int_equal(values[0] + values[SIZE / sizeof *values - 1], 2 * i);
    }
}

/* Checks that a mapping of `count` integers shows what the GPU wrote, and that the GPU sees what is written
 * to it. Returns how many bytes were pinned for that. */
static size_t map_and_check(struct fixture *fixture, cl_mem buffer, size_t offset, size_t count)
{
    cl_command_queue queue = fixture->queue;
    size_t size = count * sizeof(cl_int);
    cl_int pattern = 7, last = 0;
    take("mock_pinned_size");
    assert_ok(clEnqueueFillBuffer(queue, buffer, &pattern, sizeof pattern, offset, size, NO_EVENTS));
    cl_int *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, offset, size, NO_EVENTS, NULL);
    assert_non_null(mapped);
    assert_int_equal(mapped[0] + mapped[count - 1], 14);
    mapped[count - 1] = 9;
    assert_ok(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    assert_ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset + size - sizeof last, sizeof last, &last,
                                  NO_EVENTS));
    assert_int_equal(last, 9);
    return take("mock_pinned_size");
}

ON_MOCK(only_large_mappings_pin_the_buffer, 1)
{
    const size_t size = (size_t)8 * MIB;
    assert_in_range(map_and_check(fixture, make_unwritten_buffer(fixture, 0, size), size / 2, 1024), 0, MIB);
    assert_in_range(map_and_check(fixture, make_unwritten_buffer(fixture, 0, size), 0, size / 8), size,
                    2 * size);
    assert_in_range(
        map_and_check(fixture, make_unwritten_buffer(fixture, CL_MEM_ALLOC_HOST_PTR, size), 0, 1024), size,
        2 * size);
}

ON_MOCK(mapping_works_when_nothing_can_be_pinned, 1)
{
    /* The stream that moves mapped bytes needs a pinned word of its own, so it is created first. */
    map_and_check(fixture, make_unwritten_buffer(fixture, 0, 4), 0, 1);
    *counter("mock_largest_pinnable_size") = 0;
    map_and_check(fixture, make_unwritten_buffer(fixture, 0, MIB), 0, MIB / 4);
    assert_string_equal(fixture->message, "");
}

/* Runs a kernel on two GPUs in turn, and returns whether `table` moved after both had it. */
static bool moves_between_gpus(struct fixture *fixture, cl_command_queue second, cl_kernel kernel)
{
    cl_mem table = make_buffer(fixture, 4096, NULL);
    SET_ARGUMENTS(kernel, ARG(table), ARG((cl_mem)NULL));
    for (int i = 0; i < 4; i++) {
        if (i == 2)
            take("mock_copied_size");
        cl_command_queue queue = i % 2 ? second : fixture->queue;
        assert_ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){32}, NULL, NO_EVENTS));
        assert_ok(clFinish(queue));
    }
    return take("mock_copied_size");
}

ON_MOCK(only_written_arguments_move_between_gpus, 2)
{
    static const char helpers[] =
        "global int *next(global int *p) { return p + 1; } int get(global int *p) { return *p; }"
        "void set(global int *p) { *p = 1; } void set_indirectly(global int **p) { **p = 1; }";
    static const struct {
        bool writes;
        const char *body;
    } kernels[] = {
        {false, "global int *p = (global int *)t; while (*p && p != out) p = next(p); *out = get(p);"},
        {false, "local int l[4]; event_t e = async_work_group_copy(l, t, 4, 0); wait_group_events(1, &e);"
                "vstore4(vload4(0, t) + l[1], 0, out); *(global int3 *)out = *(global int3 *)t;"},
        {true, "*(global int *)t = 1;"},
        {true, "set(next(*out ? (global int *)t : out));"},
        {true, "global int *p = (global int *)t; set_indirectly(&p);"},
        {true, "global int *p[2] = {out, (global int *)t}; *p[*out] = 1;"},
        {true, "*(global int *)((ulong)t & ~3UL) = 1;"},
        {true, "atomic_inc((global int *)t);"},
        {true, "vstore2((int2)(1), 0, (global int *)t);"},
        {true, "local int l[4]; l[0] = 1; async_work_group_copy((global int *)t, l, 1, 0);"},
    };
    cl_device_id gpus[2];
    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_GPU, 2, gpus, NULL));
    fixture_use_devices(fixture, gpus, 2);
    cl_command_queue second = make_queue(fixture, gpus[1], 0);

    const char *source = helpers;
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        source = format_text(fixture, "%s\nkernel void k%zu(const global int *t, global int *out) { %s }",
                             source, i, kernels[i].body);
    cl_program program = build_program(fixture, source, NULL);
    assert_ok(clBuildProgram(program, 2, gpus, NULL, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        cl_kernel kernel = program_kernel(fixture, program, format_text(fixture, "k%zu", i));
        if (moves_between_gpus(fixture, second, kernel) != kernels[i].writes)
            fail_msg("the argument of '%s' is misjudged", kernels[i].body);
    }
}

/* The mock aborts if memory is freed while it has a texture, as it is when the cache of blocks overflows. */
ON_MOCK(images_get_one_texture_for_each_block, 1)
{
    static const struct {
        cl_channel_type type;
        size_t width, height;
        int new_textures;
    } images[] = {{CL_UNORM_INT8, 64, 8, 1}, {CL_UNORM_INT8, 64, 8, 0}, {CL_UNORM_INT8, 32, 16, 1},
                  {CL_UNORM_INT8, 63, 8, 0}, {CL_FLOAT, 64, 8, 0},      {CL_UNORM_INT8, 4096, 4096, 1}};
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(image2d_t image, sampler_t sampler, global float4 * out) {
                         *out = read_imagef(image, sampler, out->xy);
                     }),
                     NULL);
    cl_sampler sampler = clCreateSampler(fixture->context, false, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, NULL);
    cl_mem out = make_buffer(fixture, sizeof(cl_float4), NULL);
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        cl_mem image = clCreateImage2D(fixture->context, 0, &(cl_image_format){CL_RGBA, images[i].type},
                                       images[i].width, images[i].height, 0, NULL, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(1, 0), ARG(image), ARG(sampler), ARG(out));
        RUN_KERNEL(fixture, kernel, RANGE(1, 0), ARG(image), ARG(sampler), ARG(out));
        assert_int_equal(take("mock_texture_count"), images[i].new_textures);
        assert_ok(clReleaseMemObject(image));
    }
    assert_ok(clReleaseSampler(sampler));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(svm_moves_when_it_is_mapped_unmapped_and_migrated),
        ON_CPU(svm_is_pinned_without_concurrent_managed_access),
        ON_CPU(touched_svm_counts_once_against_free_memory),
        ON_CPU(middling_buffers_share_a_chunk_without_overlap), ON_CPU(only_large_mappings_pin_the_buffer),
        ON_CPU(mapping_works_when_nothing_can_be_pinned), ON_CPU(only_written_arguments_move_between_gpus),
        ON_CPU(time_of_a_copy_excludes_its_wait_for_another_queue),
        ON_CPU(queues_get_streams_of_their_priority), ON_CPU(images_get_one_texture_for_each_block));
}
