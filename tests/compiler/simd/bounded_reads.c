/* Tests that a kernel for cl_intel_subgroups reads zeros outside its buffers, and their own bytes inside.
 * Each input ends at an inaccessible page. */
#include "support/objects.h"

enum { SIZE = 8, PAGE_WORDS = 1024, FAR = 1 << 28 };

/* How each work-item reads `count` words, of which the first has the index `at + step * id`. */
struct form {
    const char *read;
    int step, count, word_step;
};

static const struct form forms[] = {
    {"v.s0 = in[at]", 0, 1, 1},
    {"v.s0123 = vload4(0, in + at)", 0, 4, 1},
    {"v.s0 = in[at + id]", 1, 1, 1},
    {"v.s0 = in[at - id]", -1, 1, 1},
    {"v.s0 = in[at + 3 * id]", 3, 1, 1},
    {"v.s0 = in[at + 100 * id]", 100, 1, 1},
    {"v.s0 = in[min(at + id, 1 << 30)]", 1, 1, 1},
    {"v.s0 = intel_sub_group_shuffle_xor((in + at)[id ^ (five - 4)], 1u)", 1, 1, 1},
    {"v.s0 = in[at + five * id]", 5, 1, 1},
    {"v.s01 = vload2(0, in + at + five * id)", 5, 2, 1},
    {"v.s012 = vload3(id, in + at)", 3, 3, 1},
    {"v = vload8(0, in + at + five * id)", 5, 8, 1},
    {"v.s0123 = intel_sub_group_block_read4(in + at)", 1, 4, SIZE},
    {"uint2 x = intel_sub_group_block_read2(in + at); v.s01 = intel_sub_group_shuffle(x, 5)", 0, 2, SIZE},
    {"for (global const uint *p = in + at + 4 * id; p <= in + at + five * id; p++) v.s0 = v.s0 / 65536 + *p",
     5, 1, 1},
};

/* With `active` below SIZE, the read is in a divergent branch. */
static cl_kernel build_reader(struct fixture *fixture, const char *read, int active)
{
    const char *source = SOURCE(kernel void k(global const uint *in, global uint8 *out, int at, int five) {
        int id = get_sub_group_local_id();
        uint8 v = 0;
        if (id < ACTIVE) {
            READ;
        }
        out[id] = intel_sub_group_shuffle(v, id);
    });
    return build_kernel(
        fixture, format_text(fixture, "#define ACTIVE %d\n#define READ %s\n%s", active, read, source), NULL);
}

static void check_form(struct fixture *fixture, const struct form *form, int active, cl_mem in, int length)
{
    cl_kernel kernel = build_reader(fixture, form->read, active);
    cl_mem out = make_buffer(fixture, sizeof(cl_uint8[SIZE]), NULL);
    int source_lane = strstr(form->read, "shuffle(") ? 5 : 0;
    const int starts[] = {-FAR, -40, -3, 0, length / 2, length - 11, length - 1, length, length + 3, FAR};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        cl_uint8 expected[SIZE] = {0};
        for (int id = 0; id < active; id++) {
            for (int word = 0; word < form->count; word++) {
                int index = starts[i] + source_lane + form->step * id + form->word_step * word;
                expected[id].s[word] = index >= 0 && index < length ? index + 1 : 0;
            }
        }
        RUN_KERNEL(fixture, kernel, RANGE(SIZE, SIZE), ARG(in), ARG(out), ARG(starts[i]), ARG(5));
        assert_buffer(fixture, out, expected, SIZE);
    }
}

static cl_mem make_input(struct fixture *fixture, int length)
{
    cl_uint words[PAGE_WORDS];
    for (int i = 0; i < length; i++)
        words[i] = i + 1;
    return make_guarded_buffer(fixture, length * sizeof(cl_uint), words);
}

static void every_form_of_read_gives_zeros_outside_the_buffer(void **state)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        check_form(*state, &forms[i], SIZE, make_input(*state, PAGE_WORDS), PAGE_WORDS);
}

static void reads_in_a_branch_may_pass_both_ends_of_a_tiny_buffer(void **state)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        check_form(*state, &forms[i], 6, make_input(*state, 3), 3);
}

static void read_at_the_end_sees_the_latest_store(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global uint * data) {
                                        uint before = intel_sub_group_block_read(data + 1);
                                        if (get_sub_group_local_id() < 3)
                                            data[get_sub_group_local_id()] = 10 * before;
                                        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
                                        uint2 after = intel_sub_group_block_read2(data);
                                        data[0] = sub_group_reduce_add(after.x + after.y);
                                    }),
                                    NULL);
    cl_mem data = make_input(fixture, 3);
    RUN_KERNEL(fixture, kernel, RANGE(SIZE, SIZE), ARG(data));
    assert_buffer(fixture, data, ((cl_uint[]){50, 30, 0}), 3);
}

static void shared_pointer_reads_on_both_sides_of_its_address(void **state)
{
    struct fixture *fixture = *state;
    cl_uint words[SIZE] = {1, 2, 3, 4, 5, 6, 7, 8};
    cl_uint8 expected[SIZE] = {{{1}}, {{2}}, {{3}}, {{4}}, {{5}}, {{6}}, {{7}}, {{8}}};
    cl_kernel kernel = build_reader(fixture, "v.s0 = in[at + id]", SIZE);
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    SET_ARGUMENTS(kernel, ARG(out), ARG(out), ARG(-3), ARG(5));
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, words + 3));
    launch(fixture, kernel, RANGE(SIZE, SIZE));
    assert_buffer(fixture, out, expected, SIZE);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(every_form_of_read_gives_zeros_outside_the_buffer),
                     ON_CPU(reads_in_a_branch_may_pass_both_ends_of_a_tiny_buffer),
                     ON_CPU(read_at_the_end_sees_the_latest_store),
                     ON_CPU(shared_pointer_reads_on_both_sides_of_its_address));
}
