/* Tests functions that stay calls although they read ids, the launch header or images, or use atomics. */
#include "support/support.h"

static const char *const option_sets[] = {"-cl-std=CL3.0", "-cl-std=CL3.0 -g",
                                          "-cl-std=CL3.0 -cl-opt-disable"};

static const char *with_noinline(struct fixture *fixture, const char *source)
{
    return format_text(fixture, "#define NOINLINE __attribute__((noinline))\n%s", source);
}

/* Returns functions f1 to f`depth`, each of which calls the one below twice: once if bit `level` of `path` is
 * set, and once if it is clear. Inlining them all would make 2^depth copies of f0. */
static const char *call_tree(struct fixture *fixture, const char *parameter, const char *name, int depth)
{
    const char *source = "";
    for (int level = 1; level <= depth; level++)
        source = format_text(fixture,
                             "%s uint f%d(%s %s, uint path) {"
                             "    if (path >> %d & 1) return 3 * f%d(%s, path) + 1;"
                             "    return f%d(%s, path ^ 1) + 2; }",
                             source, level, parameter, name, level, level - 1, name, level - 1, name);
    return source;
}

/* Returns the result of f`depth` of call_tree, if that of f0 is `leaf`. */
static uint32_t model_tree(uint32_t leaf, uint32_t path, int depth)
{
    for (int level = 1; level <= depth; level++)
        leaf = path >> level & 1 ? 3 * leaf + 1 : leaf + 2;
    return leaf;
}

enum { COUNT = 96, SCRAMBLE = 0x2545f491 };

/* A Vulkan driver inlines every call. */
static int tree_depth(struct fixture *fixture)
{
    return device_has(fixture->device, NEEDS_VULKAN) ? 5 : 24;
}

static const char ids_source[] = SOURCE(
    NOINLINE uint place(void) { return get_global_linear_id(); }

    NOINLINE uint ids(uint d) {
        return get_global_id(d) + 100 * get_local_id(d) + 1000 * get_group_id(d) + 10000 * get_local_size(d) +
               get_global_offset(d) * get_num_groups(d) * get_work_dim();
    }

    NOINLINE void add(global uint *out, uint d) { out[place()] += ids(d); }

    NOINLINE void add_some(global uint *out, uint count) {
        for (uint d = 0; d < count; d++)
            add(out, d);
    }

    kernel void k(global uint *out) {
        if (get_global_id(0) % 3)
            add_some(out, place() % 4);
        else
            add(out, 1);
    });

static uint32_t model_ids(const struct range *range, const size_t *position, unsigned d)
{
    size_t local = range->local[d], groups = (range->global[d] + local - 1) / local,
           group = position[d] / local;
    return position[d] + range->offset[d] + 100 * (position[d] % local) + 1000 * group +
           10000 * MIN(local, range->global[d] - group * local) + range->offset[d] * groups * 3;
}

static void check_ids(struct fixture *fixture, const char *options, struct range range)
{
    uint32_t expected[COUNT] = {0};
    for (size_t place = 0; place < COUNT; place++) {
        size_t row = place / range.global[0];
        size_t position[] = {place % range.global[0], row % range.global[1], row / range.global[1]};
        if ((position[0] + range.offset[0]) % 3 == 0)
            expected[place] = model_ids(&range, position, 1);
        else
            for (unsigned d = 0; d < place % 4; d++)
                expected[place] += model_ids(&range, position, d);
    }
    cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, with_noinline(fixture, ids_source), options), range, ARG(out));
    assert_buffer(fixture, out, expected, COUNT);
}

static void divergent_calls_read_every_id(void **state)
{
    check_ids(*state, option_sets[0], (struct range){{COUNT, 1, 1}, {32, 1, 1}, {0}});
    check_ids(*state, option_sets[0], (struct range){{8, 12, 1}, {4, 6, 1}, {0}});
    for (size_t i = 0; i < COUNT_OF(option_sets); i++)
        check_ids(*state, option_sets[i], (struct range){{8, 4, 3}, {5, 4, 2}, {7, 1, 2}});
}

static void read_ids_in_child(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    check_ids(fixture, option_sets[0], (struct range){{8, 4, 3}, {4, 4, 3}, {7, 1, 2}});
    fixture_close(fixture);
}

static void checked_calls_read_every_id(void **state)
{
    assert_succeeded(run_child(*state, read_ids_in_child, STRINGS("WEFT_CHECK=1")));
}

static void calls_read_ids_between_barriers_and_sub_group_functions(void **state)
{
    enum { GROUP = 48 };
    static const char source[] = SOURCE(
        NOINLINE void put(local uint * tile, uint value) { tile[get_local_id(0)] = value * get_global_id(0); }

        NOINLINE uint mirrored(local uint * tile) { return tile[get_local_size(0) - 1 - get_local_id(0)]; }

        NOINLINE uint member(void) {
            return get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
        }

        NOINLINE uint exchange(local uint * tile, uint value) {
            put(tile, value);
            barrier(CLK_LOCAL_MEM_FENCE);
            uint result = mirrored(tile);
            barrier(CLK_LOCAL_MEM_FENCE);
            return result;
        }

        kernel void k(global uint * out) {
            local uint tile[48];
            uint value = exchange(tile, exchange(tile, 3));
            if (value % 4)
                value += member();
            out[get_global_id(0)] = value + sub_group_broadcast(member(), 0) + get_sub_group_local_id();
        });
    uint32_t expected[COUNT];
    for (uint32_t id = 0; id < COUNT; id++) {
        uint32_t member = id % GROUP, value = 3 * id * (id - member + GROUP - 1 - member);
        expected[id] = value + (value % 4 ? member : 0) + member;
    }
    for (size_t i = 0; i < COUNT_OF(option_sets); i++) {
        cl_mem out = make_guarded_buffer(*state, sizeof expected, NULL);
        RUN_KERNEL(*state, build_kernel(*state, with_noinline(*state, source), option_sets[i]),
                   RANGE(COUNT, GROUP), ARG(out));
        assert_buffer(*state, out, expected, COUNT);
    }
}

static void parameter_gets_different_strides_from_its_calls(void **state)
{
    static const char source[] = SOURCE(
        NOINLINE void add(global uint * at, uint value) { *at += value; }

        NOINLINE uint read(global uint * from, uchar index) { return from[index]; }

        kernel void k(global uint * out, global uint * in) {
            int id = get_global_id(0);
            add(out + id, read(in, id + 200));
            if (id > 2)
                add(out + id, read(in, id - 3));
            add(out + id, 2 * id);
        });
    uint32_t in[256], expected[COUNT];
    for (uint32_t i = 0; i < COUNT_OF(in); i++)
        in[i] = i * SCRAMBLE;
    for (uint32_t id = 0; id < COUNT; id++)
        expected[id] = in[(id + 200) % 256] + (id > 2 ? in[id - 3] : 0) + 2 * id;
    cl_mem out = make_guarded_buffer(*state, sizeof expected, NULL);
    RUN_KERNEL(*state, build_kernel(*state, with_noinline(*state, source), NULL), RANGE(COUNT, COUNT),
               ARG(out), ARG(make_guarded_buffer(*state, sizeof in, in)));
    assert_buffer(*state, out, expected, COUNT);
}

/* Builds a kernel that stores the result of a call tree, whose f0 has the body `leaf`. */
static cl_kernel build_tree(struct fixture *fixture, const char *parameter, const char *leaf)
{
    return build_kernel(fixture,
                        format_text(fixture,
                                    "global uint five = 5;"
                                    "uint f0(%s in, uint path) { %s } %s "
                                    "kernel void k(global uint *out, %s in) {"
                                    "    out[get_global_id(0)] = f%d(in, get_global_id(0) * %du); }",
                                    parameter, leaf, call_tree(fixture, parameter, "in", tree_depth(fixture)),
                                    parameter, tree_depth(fixture), SCRAMBLE),
                        "-cl-std=CL3.0");
}

/* Runs a kernel of build_tree, in which f0 must return 5 times the global id. */
static void check_tree(struct fixture *fixture, cl_kernel kernel, cl_mem in)
{
    uint32_t expected[COUNT];
    for (uint32_t id = 0; id < COUNT; id++)
        expected[id] = model_tree(5 * id, id * SCRAMBLE, tree_depth(fixture));
    cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, 32), ARG(out), ARG(in));
    assert_buffer(fixture, out, expected, COUNT);
}

static void deep_calls_use_atomics_and_program_variables(void **state)
{
    static const uint32_t expected[] = {COUNT};
    cl_mem counter = make_buffer(*state, sizeof expected, NULL);
    check_tree(*state, build_tree(*state, "global uint *", "atomic_inc(in); return five * get_global_id(0);"),
               counter);
    assert_buffer(*state, counter, expected, 1);
}

static void deep_calls_read_images(void **state)
{
    struct fixture *fixture = *state;
    uint16_t texels[COUNT];
    for (unsigned i = 0; i < COUNT; i++)
        texels[COUNT - 1 - i] = 5 * i;
    cl_int status = CL_SUCCESS;
    cl_mem image = clCreateImage(fixture->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){CL_R, CL_UNSIGNED_INT16},
                                 &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = COUNT},
                                 texels, &status);
    assert_ok(status);
    check_tree(fixture,
               build_tree(fixture, "read_only image1d_t",
                          "return read_imageui(in, get_image_width(in) - 1 - (int)get_global_id(0)).x;"),
               image);
    assert_ok(clReleaseMemObject(image));
}

static void function_chooses_between_its_parameters(void **state)
{
    struct fixture *fixture = *state;
    const char *source = SOURCE(
        typedef struct { int x[12]; } dozen;

        NOINLINE int choose(int a, int b, int c) { return c & 1 ? a : b; }

        NOINLINE int choose_structure(dozen a, dozen b, dozen c, int i) {
            return (i & 1 ? &b : &c)->x[i] + a.x[i];
        }

        NOINLINE int choose_member(dozen a, dozen b, dozen c, int i) {
            int first = b.x[3], second = c.x[5];
            return (i & 1 ? first : second) + a.x[i] + b.x[0] + b.x[1] + c.x[0] + c.x[1];
        }

        kernel void k(global int *out) {
            int i = get_global_id(0);
            dozen a, b, c;
            for (int j = 0; j < 12; j++)
                a.x[j] = i, b.x[j] = 100 * j + i, c.x[j] = 1000 * j + i;
            out[i] = choose(10 + i, 20 * i, i);
            out[i + 4] = choose_structure(a, b, c, i);
            out[i + 8] = choose_member(a, b, c, i);
        });
    const cl_int expected[] = {0, 11, 40, 13, 0, 102, 2004, 306, 6100, 1406, 6112, 1418};
    cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, with_noinline(fixture, source), NULL), RANGE(4, 4), ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(divergent_calls_read_every_id),
                     ON_EACH_DEVICE(function_chooses_between_its_parameters),
                     ON_EACH_DEVICE(checked_calls_read_every_id),
                     ON_EACH_DEVICE(calls_read_ids_between_barriers_and_sub_group_functions),
                     ON_EACH_DEVICE(parameter_gets_different_strides_from_its_calls),
                     ON_EACH_DEVICE(deep_calls_use_atomics_and_program_variables),
                     ON_EACH_DEVICE_WITH(deep_calls_read_images, NEEDS_IMAGES));
}
