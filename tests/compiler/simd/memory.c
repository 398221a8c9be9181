/* Tests that vectorised loads and stores touch exactly the bytes that their work-items address. */
#include "support/support.h"

enum { COUNT = 96 };

static const size_t group_sizes[] = {2, 8, 16, 24, COUNT};

#define FOR_EACH_GROUP_SIZE(size) \
    for (const size_t *(size) = group_sizes; (size) < group_sizes + COUNT_OF(group_sizes); (size)++)

static void narrowed_store_of_one_lane_leaves_its_neighbours(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global uchar * bytes, global uint * words) {
                                        size_t id = get_global_id(0);
                                        uint square = words[id] * words[id];
                                        words[id] = square;
                                        if (get_local_id(0) == 1)
                                            bytes[id] = square;
                                    }),
                                    NULL);
    uint32_t words[COUNT];
    memset(words, 0x7d, sizeof words);

    FOR_EACH_GROUP_SIZE(size)
    {
        uint8_t expected[COUNT] = {0};
        for (size_t id = 1; id < COUNT; id += *size)
            expected[id] = (uint8_t)(words[id] * words[id]);
        cl_mem bytes = make_guarded_buffer(fixture, COUNT, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, *size), ARG(bytes),
                   ARG(make_buffer(fixture, sizeof words, words)));
        assert_buffer(fixture, bytes, expected, COUNT);
    }
}

static cl_mem make_numbers(struct fixture *fixture)
{
    int numbers[COUNT];
    for (int i = 0; i < COUNT; i++)
        numbers[i] = 1000 + i;
    return make_guarded_buffer(fixture, sizeof numbers, numbers);
}

static void large_unsigned_index_comes_back_by_a_subtraction(void **state)
{
    struct fixture *fixture = *state;
    int expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = 1000 + i;
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global int *out, global const int *in, uint first) {
                         uint number = first + (uint)get_global_id(0);
                         out[get_global_id(0)] = in[(ulong)number - 3000000000UL];
                     }),
                     NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, 24), ARG(out), ARG(make_numbers(fixture)), ARG(3000000000U));
    assert_buffer(fixture, out, expected, COUNT);
}

static void index_may_wrap_in_inactive_lanes(void **state)
{
    struct fixture *fixture = *state;
    int expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = (i >= 5 ? 1000 + i - 5 : 0) + 1000 + (uint8_t)(i + 250) % COUNT;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global int *out, global const int *in, uint back) {
                         uint id = get_global_id(0);
                         out[id] = (id >= back ? in[id - back] : 0) + in[(uchar)(id + 250) % 96];
                     }),
                     NULL);
    FOR_EACH_GROUP_SIZE(size)
    {
        cl_mem out = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, *size), ARG(out), ARG(make_numbers(fixture)), ARG(5U));
        assert_buffer(fixture, out, expected, COUNT);
    }
}

/* Only the last work-item of the group has a valid index. The first one's is just over 2^31. */
static void index_with_a_huge_stride_is_valid_in_the_last_lane(void **state)
{
    enum { CELLS = 16, INDEX = 9 };
    struct fixture *fixture = *state;
    static const char source[] = SOURCE(kernel void k(global int *out, uint first, uint count) {
        local int cells[16];
        uint id = get_local_id(0), index = first - id * STRIDE;
        for (uint i = id; i < count; i += get_local_size(0))
            cells[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (index < count)
            atomic_inc(cells + index);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = id; i < count; i += get_local_size(0))
            out[i] = cells[i];
    });
    const int expected[CELLS] = {[INDEX] = 1};
    for (uint32_t size = 4; size <= 16; size *= 2) {
        uint32_t stride = INT32_MAX / (size - 1), first = INDEX + ((size - 1) * stride);
        char options[32];
        snprintf(options, sizeof options, "-DSTRIDE=%uu", stride);
        cl_mem out = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, build_kernel(fixture, source, options), RANGE(size, size), ARG(out), ARG(first),
                   ARG((uint32_t)CELLS));
        assert_buffer(fixture, out, expected, CELLS);
    }
}

static void host_memory_may_be_less_aligned_than_its_vectors(void **state)
{
    enum { FLOATS = 4 * 4096 };
    struct fixture *fixture = *state;
    float *values = (float *)host_memory(fixture, (FLOATS + 1) * sizeof(float)) + 1;
    float *expected = host_memory(fixture, FLOATS * sizeof(float));
    for (int i = 0; i < FLOATS; i++) {
        values[i] = (float)i;
        expected[i] = (float)((i ^ 3) + 1);
    }
    cl_mem buffer =
        clCreateBuffer(fixture->context, CL_MEM_USE_HOST_PTR, FLOATS * sizeof(float), values, NULL);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global float4 * cells) {
                                        cells[get_global_id(0)] = cells[get_global_id(0)].wzyx + 1;
                                    }),
                                    NULL);
    RUN_KERNEL(fixture, kernel, RANGE(FLOATS / 4, 0), ARG(buffer));
    assert_buffer(fixture, buffer, expected, FLOATS);
    assert_ok(clReleaseMemObject(buffer));
}

static void huge_private_arrays_are_apart(void **state)
{
    enum { LENGTH = 50000 };
    struct fixture *fixture = *state;
    uint32_t expected[COUNT];
    for (uint32_t id = 0; id < COUNT; id++)
        expected[id] = ((id * 517 % LENGTH) * id) + ((LENGTH - 1 - id) * id);
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global uint * out, uint length) {
                                        uint id = get_global_id(0), cells[50000];
                                        for (uint i = 0; i < length; i++)
                                            cells[i] = i * id;
                                        uint before = cells[id * 517 % length];
                                        barrier(CLK_LOCAL_MEM_FENCE);
                                        out[id] = before + cells[length - 1 - id];
                                    }),
                                    NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, 24), ARG(out), ARG((cl_uint)LENGTH));
    assert_buffer(fixture, out, expected, COUNT);
}

static void private_bytes_and_words_overlap_through_a_chosen_pointer(void **state)
{
    struct fixture *fixture = *state;
    uint32_t expected[COUNT];
    for (uint32_t id = 0; id < COUNT; id++) {
        uint32_t first[4] = {id, 1, 2, 3}, second[4] = {4, 5, 6, id};
        ((uint8_t *)(id % 3 ? first : second))[id % 16] = 0xab;
        expected[id] = first[id / 4 % 4] + (3 * second[id / 4 % 4]);
    }
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global uint * out) {
                                        uint id = get_global_id(0), first[4] = {id, 1, 2, 3},
                                             second[4] = {4, 5, 6, id};
                                        ((uchar *)(id % 3 ? first : second))[id % 16] = 0xab;
                                        out[id] = first[id / 4 % 4] + 3 * second[id / 4 % 4];
                                    }),
                                    NULL);
    FOR_EACH_GROUP_SIZE(size)
    {
        cl_mem out = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, *size), ARG(out));
        assert_buffer(fixture, out, expected, COUNT);
    }
}

static void neighbouring_fields_keep_their_order_and_their_gaps(void **state)
{
    struct fixture *fixture = *state;
    int cells[COUNT][5], expected[COUNT][5];
    for (int id = 0; id < COUNT; id++) {
        memcpy(cells[id], (int[]){id, 2 * id, 3 * id, 4 * id, 5 * id}, sizeof cells[id]);
        memcpy(expected[id], (int[]){3 * id + 7, 2 * id, id + 7, 4 * id, 5 * id}, sizeof cells[id]);
        if (id % 7)
            expected[id][3] = id + 7;
    }
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global int *cells, global int *same) {
                                        int id = get_global_id(0), first = cells[5 * id];
                                        same[5 * id + 2] = first + 7;
                                        cells[5 * id] = cells[5 * id + 1] + cells[5 * id + 2];
                                        if (id % 7)
                                            cells[5 * id + 3] = first + 7;
                                    }),
                                    NULL);
    FOR_EACH_GROUP_SIZE(size)
    {
        cl_mem buffer = make_guarded_buffer(fixture, sizeof cells, cells);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, *size), ARG(buffer), ARG(buffer));
        assert_buffer(fixture, buffer, expected, COUNT);
    }
}

/* The eight bytes of a row fill half a register, and the loop uses so many registers that the rows' masks are
 * spilled. */
static void masks_of_short_rows_survive_a_spill(void **state)
{
    enum { COLUMNS = 10, ROWS = 24, BYTES = 8 };
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture, SOURCE(kernel void k(global const uchar *bytes, global uint *words, global ulong *out) {
            local uint tile[128];
            int x = get_global_id(0), size = get_local_size(0) * get_local_size(2);
            for (int i = get_local_linear_id(); i < 128; i += size)
                tile[i] = words[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(2) * 10 + x] = x < 8 ? bytes[x] : 99;
        }),
        "-cl-std=CL3.0");
    uint8_t bytes[BYTES] = {1, 2, 3, 4, 5, 6, 7, 8};
    uint64_t expected[COLUMNS * ROWS];
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        expected[i] = i % COLUMNS < BYTES ? bytes[i % COLUMNS] : 99;
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, ((struct range){.global = {COLUMNS, 1, ROWS}, .local = {5, 1, 12}}),
               ARG(make_guarded_buffer(fixture, BYTES, bytes)), ARG(make_buffer(fixture, 512, NULL)),
               ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

/* Checks that each work-item of groups `columns` wide gets a copy of one record of `length` elements. */
static void assert_record_is_copied(struct fixture *fixture, const char *type, size_t type_size,
                                    size_t length, size_t columns)
{
    enum { ROWS = 2, MOST_COLUMNS = 16, MOST_BYTES = 12 };
    char options[64];
    snprintf(options, sizeof options, "-DTYPE=%s -DLENGTH=%zu", type, length);
    cl_kernel kernel = build_kernel(fixture,
                                    SOURCE(
                                        typedef struct { TYPE elements[LENGTH]; } record;
                                        kernel void k(global const record *in, global record *out) {
                                            out[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
                                                in[get_group_id(1)];
                                        }),
                                    options);
    size_t record_size = type_size * length, size = 2 * columns * ROWS * record_size;
    uint8_t expected[2 * MOST_COLUMNS * ROWS * MOST_BYTES];
    for (size_t i = 0; i < size; i++)
        expected[i] = (uint8_t)(1 + i % record_size);
    cl_mem out = make_guarded_buffer(fixture, size, NULL);
    RUN_KERNEL(fixture, kernel, ((struct range){.global = {2 * columns, ROWS}, .local = {columns, ROWS}}),
               ARG(make_guarded_buffer(fixture, record_size, expected)), ARG(out));
    assert_buffer(fixture, out, expected, size);
}

/* The records of two rows make one vector whose length is not a power of two, and the second row is stored
 * from its middle. */
static void records_of_odd_length_reach_every_row(void **state)
{
    assert_record_is_copied(*state, "char", sizeof(cl_char), 5, 12);
    assert_record_is_copied(*state, "char", sizeof(cl_char), 3, 16);
    assert_record_is_copied(*state, "short", sizeof(cl_short), 3, 8);
    assert_record_is_copied(*state, "int", sizeof(cl_int), 3, 8);
    assert_record_is_copied(*state, "int", sizeof(cl_int), 3, 4);
}

/* Work-item i moves element i * strides[0] + starts[0] to element i * strides[1] + starts[1]. */
static void assert_strided_copy(struct fixture *fixture, cl_kernel kernel, const cl_long strides[2],
                                int count)
{
    enum { LENGTH = 2 * COUNT };
    const cl_long starts[] = {strides[0] < 0 ? LENGTH - 1 : LENGTH - 1 - (count - 1) * strides[0],
                              strides[1] < 0 ? LENGTH - 1 : LENGTH - 1 - (count - 1) * strides[1]};
    cl_short numbers[LENGTH];
    cl_long expected[LENGTH] = {0};
    for (int i = 0; i < LENGTH; i++)
        numbers[i] = (cl_short)(1000 + i);
    for (int i = 0; i < count; i++)
        expected[i * strides[1] + starts[1]] = numbers[i * strides[0] + starts[0]];
    cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, COUNT), ARG(out),
               ARG(make_guarded_buffer(fixture, sizeof numbers, numbers)),
               ARG(make_buffer(fixture, 2 * sizeof *strides, strides)),
               ARG(make_buffer(fixture, sizeof starts, starts)), ARG(count));
    assert_buffer(fixture, out, expected, LENGTH);
}

static void strides_from_memory_may_have_any_value(void **state)
{
    static const cl_long strides[][2] = {{1, 1}, {0, 1}, {2, 1}, {1, 2}, {-1, 1}, {0, -1}};
    cl_kernel kernel =
        build_kernel(*state,
                     SOURCE(kernel void k(global long *out, global const short *in,
                                          global const long *strides, global const long *starts, int count) {
                         long i = get_global_id(0);
                         if (i < count)
                             out[i * strides[1] + starts[1]] = in[i * strides[0] + starts[0]];
                     }),
                     NULL);
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        assert_strided_copy(*state, kernel, strides[i], COUNT);
        assert_strided_copy(*state, kernel, strides[i], COUNT - 5);
    }
}

/* Under WEFT_CPU_TACTICS, the rows that start a cache line bypass the cache. With these pitches, those are
 * all rows of a tile, or every second, or few. */
static void tiles_are_transposed_at_any_pitch(void **state)
{
    enum { SIDE = 32, WIDEST_PITCH = SIDE + 16 };
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global int *out, global const int *in, int pitch) {
                         local int tile[16][17];
                         int x = get_local_id(0), y = get_local_id(1);
                         tile[y][x] = in[get_global_id(1) * get_global_size(0) + get_global_id(0)];
                         barrier(CLK_LOCAL_MEM_FENCE);
                         out[(get_group_id(0) * 16 + y) * pitch + get_group_id(1) * 16 + x] = tile[x][y];
                     }),
                     NULL);
    int in[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        in[i] = 1000 + i;

    struct range range = {.global = {SIDE, SIDE}, .local = {16, 16}};
    static const int pitches[] = {WIDEST_PITCH, SIDE + 8, SIDE + 1};
    for (size_t n = 0; n < COUNT_OF(pitches); n++) {
        int expected[SIDE * WIDEST_PITCH] = {0};
        cl_mem out = make_buffer(fixture, sizeof expected, expected);
        for (int i = 0; i < SIDE * SIDE; i++)
            expected[i % SIDE * pitches[n] + i / SIDE] = in[i];
        RUN_KERNEL(fixture, kernel, range, ARG(out), ARG(make_buffer(fixture, sizeof in, in)),
                   ARG(pitches[n]));
        assert_buffer(fixture, out, expected, COUNT_OF(expected));
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(narrowed_store_of_one_lane_leaves_its_neighbours),
                     ON_EACH_DEVICE(large_unsigned_index_comes_back_by_a_subtraction),
                     ON_EACH_DEVICE(index_may_wrap_in_inactive_lanes),
                     ON_EACH_DEVICE(index_with_a_huge_stride_is_valid_in_the_last_lane),
                     ON_EACH_DEVICE(host_memory_may_be_less_aligned_than_its_vectors),
                     ON_CPU(huge_private_arrays_are_apart),
                     ON_EACH_DEVICE(private_bytes_and_words_overlap_through_a_chosen_pointer),
                     ON_EACH_DEVICE(neighbouring_fields_keep_their_order_and_their_gaps),
                     ON_EACH_DEVICE(masks_of_short_rows_survive_a_spill),
                     ON_EACH_DEVICE(strides_from_memory_may_have_any_value),
                     ON_EACH_DEVICE(tiles_are_transposed_at_any_pitch),
                     ON_EACH_DEVICE(records_of_odd_length_reach_every_row));
}
