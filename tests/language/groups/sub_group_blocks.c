/* Tests the block reads and writes of cl_intel_subgroups, on buffers, local memory and images. */
#include "support/images.h"

/* A type of block: the ending of its functions' names, and the sub-group size to try it with. */
static const struct block {
    const char *element, *suffix, *vector;
    unsigned bytes, rows, width;
} blocks[] = {
    {"uint", "", "", 4, 1, 8},        {"uint", "_ui", "8", 4, 8, 16}, {"uchar", "_uc", "16", 1, 16, 32},
    {"ushort", "_us", "4", 2, 4, 16}, {"ulong", "_ul", "2", 8, 2, 8},
};

/* Returns the block with a sub-group size that the device has. */
static const struct block *fitted(struct fixture *fixture, struct block block)
{
    block.width = MIN(block.width, largest_sub_group(fixture->device));
    return memcpy(host_memory(fixture, sizeof block), &block, sizeof block);
}

static cl_kernel build(struct fixture *fixture, const struct block *block, const char *kernel)
{
    const char *source = format_text(fixture,
                                     "typedef %1$s element;\n typedef %1$s%3$s rows;\n"
                                     "#define READ intel_sub_group_block_read%2$s%3$s\n"
                                     "#define WRITE intel_sub_group_block_write%2$s%3$s\n"
                                     "#define SIZE (%4$u * sizeof(rows) / sizeof(element))\n"
                                     "__attribute__((intel_reqd_sub_group_size(%4$u))) %5$s",
                                     block->element, block->suffix, block->vector, block->width, kernel);
    return build_kernel(fixture, source, NULL);
}

static uint8_t *numbered_bytes(struct fixture *fixture, size_t size)
{
    uint8_t *bytes = host_memory(fixture, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = 1 + i % 251;
    return bytes;
}

/* Each of two sub-groups reads a block, and writes it back by way of local memory. */
static void check_buffers(struct fixture *fixture, const struct block *block)
{
    cl_kernel kernel =
        build(fixture, block,
              SOURCE(kernel void k(global element * in, global rows * values, global element * out) {
                  local element staged[2 * SIZE] __attribute__((aligned(16)));
                  size_t start = get_sub_group_id() * SIZE;
                  WRITE(staged + start, values[get_global_id(0)] = READ(in + start));
                  barrier(CLK_LOCAL_MEM_FENCE);
                  WRITE(out + start, READ(staged + start));
              }));
    size_t items = 2 * (size_t)block->width, size = items * block->rows * block->bytes;
    uint8_t *bytes = numbered_bytes(fixture, size), *expected = host_memory(fixture, size);
    for (size_t id = 0; id < items; id++)
        for (size_t row = 0; row < block->rows; row++) {
            size_t index = (id / block->width * block->rows + row) * block->width + id % block->width;
            memcpy(&expected[(id * block->rows + row) * block->bytes], &bytes[index * block->bytes],
                   block->bytes);
        }
    cl_mem values = make_buffer(fixture, size, NULL), out = make_guarded_buffer(fixture, size, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(items, items), ARG(make_guarded_buffer(fixture, size, bytes)),
               ARG(values), ARG(out));
    assert_buffer(fixture, values, expected, size);
    assert_buffer(fixture, out, bytes, size);
}

static void buffer_blocks_give_each_lane_a_column(void **state)
{
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        check_buffers(*state, fitted(*state, blocks[i]));
}

enum { ROW_BYTES = 100, HEIGHT = 20, IMAGE_BYTES = ROW_BYTES * HEIGHT };

static int clamp(int value, int size)
{
    return MIN(MAX(value, 0), size - 1);
}

/* Copies a block from one place of an image to another place of a second image. */
static void check_copy(struct fixture *fixture, cl_kernel kernel, const struct block *block, int texel,
                       cl_int4 places)
{
    uint8_t *bytes = numbered_bytes(fixture, IMAGE_BYTES), expected[HEIGHT][ROW_BYTES] = {0},
            copied[IMAGE_BYTES] = {0};
    for (int row = 0; row < (int)block->rows; row++)
        for (int byte = 0; byte < (int)(block->width * block->bytes); byte++) {
            int from_x = places.s[0] + byte, to_x = places.s[2] + byte, to_y = places.s[3] + row;
            int within = from_x & (texel - 1);
            from_x = clamp((from_x - within) / texel, ROW_BYTES / texel) * texel + within;
            if (to_x >= 0 && to_x < ROW_BYTES && to_y >= 0 && to_y < HEIGHT)
                expected[to_y][to_x] = bytes[clamp(places.s[1] + row, HEIGHT) * ROW_BYTES + from_x];
        }

    cl_image_format format = {texel == 4 ? CL_RGBA : CL_R, CL_UNORM_INT8};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = ROW_BYTES / texel, .image_height = HEIGHT};
    cl_mem to = make_image(fixture, CL_MEM_COPY_HOST_PTR, format, shape, copied);
    RUN_KERNEL(fixture, kernel, RANGE(block->width, block->width),
               ARG(make_image(fixture, CL_MEM_COPY_HOST_PTR, format, shape, bytes)), ARG(to), ARG(places));
    assert_ok(clEnqueueReadImage(fixture->queue, to, CL_TRUE, (size_t[3]){0},
                                 (size_t[]){shape.image_width, HEIGHT, 1}, 0, 0, copied, 0, NULL, NULL));
    assert_elements(copied, &expected[0][0], IMAGE_BYTES);
}

static void image_blocks_clamp_reads_and_drop_writes_outside(void **state)
{
    static const cl_int4 places[] = {{{5, 1, 8, 2}},    {{-6, -1, 4, 0}}, {{86, 19, 0, 3}},
                                     {{0, 0, -12, -1}}, {{2, 3, 88, 19}}, {{INT32_MAX / 2, -1000, 0, 0}}};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        const struct block *block = fitted(*state, blocks[i]);
        cl_kernel kernel =
            build(*state, block,
                  SOURCE(kernel void k(read_only image2d_t from, write_only image2d_t to, int4 places) {
                      WRITE(to, places.zw, READ(from, places.xy));
                  }));
        for (size_t j = 0; j < COUNT_OF(places); j++)
            check_copy(*state, kernel, block, i % 2 ? 1 : 4, places[j]);
    }
}

static void misspelt_and_misused_functions_fail_the_build(void **state)
{
    assert_contains(
        failed_build_log(*state, "kernel void k(global uint *p) { intel_sub_group_block_read3(p); }", NULL),
        "undeclared identifier 'intel_sub_group_block_read3'");
    assert_contains(
        failed_build_log(*state, "kernel void k(uint x) { intel_sub_group_block_read(&x); }", NULL),
        "no matching function");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(buffer_blocks_give_each_lane_a_column),
                     ON_EACH_DEVICE_WITH(image_blocks_clamp_reads_and_drop_writes_outside, NEEDS_IMAGES),
                     ON_EACH_DEVICE(misspelt_and_misused_functions_fail_the_build));
}
