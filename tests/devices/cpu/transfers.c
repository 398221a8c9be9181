/* Tests copies and fills that are large enough to be shared between threads and to use non-temporal
 * stores. */
#include "support/support.h"

static cl_uchar byte_at(size_t index)
{
    return (cl_uchar)(index * 2654435761U >> 13);
}

static size_t beyond_cache(struct fixture *fixture)
{
    cl_ulong cache = 0;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof cache, &cache, NULL));
    return cache + (1 << 20);
}

static cl_uchar *numbered_bytes(struct fixture *fixture, size_t size)
{
    cl_uchar *bytes = host_memory(fixture, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = byte_at(i);
    return bytes;
}

static void copy_keeps_odd_ends(void **state)
{
    struct fixture *fixture = *state;
    size_t sizes[] = {1, 16385, 300001, beyond_cache(fixture) / 2 + 77};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cl_uchar *source = numbered_bytes(fixture, sizes[i] + 3);
        cl_mem buffer = make_buffer(fixture, sizes[i] + 10, NULL);
        assert_ok(
            clEnqueueWriteBuffer(fixture->queue, buffer, CL_FALSE, 5, sizes[i], source + 3, 0, NULL, NULL));
        const cl_uchar *result = read_buffer(fixture, buffer);
        assert_true(!memcmp(result + 5, source + 3, sizes[i]));
        assert_int_equal(result[4] | result[5 + sizes[i]], 0);
    }
}

static void region_is_cut_inside_its_rows(void **state)
{
    enum { WIDTH = 1001, HEIGHT = 37, DEPTH = 9, PITCH = 1100, SLICE = PITCH * 40 };
    struct fixture *fixture = *state;
    cl_mem buffer =
        make_buffer(fixture, (size_t)SLICE * DEPTH, numbered_bytes(fixture, (size_t)SLICE * DEPTH));
    cl_uchar *region = host_memory(fixture, (size_t)WIDTH * HEIGHT * DEPTH);
    assert_ok(clEnqueueReadBufferRect(fixture->queue, buffer, CL_TRUE, (size_t[]){7, 2, 0}, (size_t[3]){0},
                                      (size_t[]){WIDTH, HEIGHT, DEPTH}, PITCH, SLICE, 0, 0, region, 0, NULL,
                                      NULL));
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT * DEPTH; i++)
        if (region[i] !=
            byte_at(7 + i % WIDTH + (2 + i / WIDTH % HEIGHT) * PITCH + i / WIDTH / HEIGHT * SLICE))
            fail_msg("byte %zu is wrong", i);
}

static void fill_keeps_the_phase_of_its_pattern(void **state)
{
    struct fixture *fixture = *state;
    const cl_uchar *pattern = numbered_bytes(fixture, 128);
    size_t cases[][2] = {{1, 70001}, {4, 200004}, {128, 128 * 999}, {32, beyond_cache(fixture) + 32}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t unit = cases[i][0], size = cases[i][1];
        cl_mem buffer = make_buffer(fixture, size + 2 * unit, NULL);
        assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, pattern + 128 - unit, unit, unit, size, 0, NULL,
                                      NULL));
        const cl_uchar *result = read_buffer(fixture, buffer);
        assert_int_equal(result[unit - 1] | result[unit + size], 0);
        for (size_t at = unit; at < unit + size; at += unit)
            if (memcmp(result + at, pattern + 128 - unit, unit) != 0)
                fail_msg("a pattern of %zu bytes is wrong at %zu", unit, at);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(copy_keeps_odd_ends), ON_CPU(region_is_cut_inside_its_rows),
                     ON_CPU(fill_keeps_the_phase_of_its_pattern));
}
