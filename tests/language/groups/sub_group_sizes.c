/* Tests how a kernel gets its sub-group size, and the queries about it. */
#include "support/support.h"

enum { ITEMS = 192 };

static const char counter[] =
    "kernel void k(global uint *out) { out[get_global_id(0)] = sub_group_reduce_add(1); }";

static const char *requiring(struct fixture *fixture, size_t size, const char *source)
{
    return format_text(fixture, "__attribute__((intel_reqd_sub_group_size(%zu))) %s", size, source);
}

/* Answers a query whose input, if it has one, is a single number. */
static size_t query(struct fixture *fixture, cl_kernel kernel, cl_kernel_sub_group_info name, size_t input)
{
    size_t answer = 0;
    assert_ok(clGetKernelSubGroupInfo(kernel, fixture->device, name, sizeof input, &input, sizeof answer,
                                      &answer, NULL));
    return answer;
}

/* Checks a kernel in which each work-item writes the size of its sub-group. */
static void check_size(struct fixture *fixture, cl_kernel kernel, size_t size, size_t required)
{
    cl_mem out = make_buffer(fixture, ITEMS * sizeof(cl_uint), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, ITEMS), ARG(out));
    const cl_uint *sizes = read_buffer(fixture, out);
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(sizes[i], size);
    assert_int_equal(query(fixture, kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0), required);
    assert_int_equal(query(fixture, kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, ITEMS), size);
    assert_int_equal(query(fixture, kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, ITEMS + 1),
                     ITEMS / size + 1);
    assert_int_equal(query(fixture, kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3), 3 * size);
}

static void listed_sizes_are_given_and_others_refused(void **state)
{
    save_no_sources();
    struct fixture *fixture = *state;
    bool is_gpu = fixture->type == CL_DEVICE_TYPE_GPU;
    size_t own = device_number(fixture->device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    size_t sizes[8], bytes = 0, count = is_gpu ? __builtin_ctzll(own) - 2 : 5;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
    assert_int_equal(bytes, count * sizeof *sizes);
    assert_elements(sizes, ((size_t[]){4, 8, 16, 32, 64}) + is_gpu, count);

    for (size_t i = 0; i < count; i++)
        check_size(fixture, build_kernel(fixture, requiring(fixture, sizes[i], counter), NULL), sizes[i],
                   sizes[i]);
    size_t refused[] = {sizes[0] / 2, 12, 2 * sizes[count - 1]};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_contains(failed_build_log(fixture, requiring(fixture, refused[i], counter), NULL),
                        format_text(fixture, "intel_reqd_sub_group_size(%zu)", refused[i]));
}

static void release_program(void *program)
{
    clReleaseProgram(program);
}

static cl_program reload(struct fixture *fixture, cl_program program)
{
    size_t size = 0;
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = host_memory(fixture, size);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program loaded =
        clCreateProgramWithBinary(fixture->context, 1, &fixture->device, &size, &binary, NULL, NULL);
    assert_non_null(loaded);
    fixture_own(fixture, loaded, release_program);
    assert_ok(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    return loaded;
}

static void intel_functions_imply_eight_unless_a_size_is_required(void **state)
{
    struct fixture *fixture = *state;
    size_t large = MIN(32, largest_sub_group(fixture->device));
    cl_program program = build_program(
        fixture,
        SOURCE(
            uint size(void) {
                return intel_sub_group_shuffle(get_sub_group_size(), 0);
            } kernel void implied(global uint * out) { out[get_global_id(0)] = size(); }
            __attribute__((intel_reqd_sub_group_size(LARGE))) kernel void required(global uint * out) {
                out[get_global_id(0)] = size();
            } kernel void plain(global uint * out) { out[get_global_id(0)] = get_sub_group_size(); }),
        format_text(fixture, "-DLARGE=%zu", large));
    size_t own = device_number(fixture->device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);

    cl_program programs[] = {program, reload(fixture, program)};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        check_size(fixture, program_kernel(fixture, programs[i], "implied"), 8, 0);
        check_size(fixture, program_kernel(fixture, programs[i], "required"), large, large);
        check_size(fixture, program_kernel(fixture, programs[i], "plain"), own, 0);
    }
}

/* With 24 sub-groups of 8, the first needs several rounds to combine the totals of all. */
static void work_group_functions_combine_many_small_sub_groups(void **state)
{
    struct fixture *fixture = *state;
    const char *source = requiring(fixture, 8, SOURCE(kernel void k(global uint * out) {
                                       uint id = get_global_id(0);
                                       out[id] =
                                           work_group_scan_inclusive_add(id) + work_group_reduce_max(id);
                                   }));
    cl_uint expected[ITEMS];
    for (cl_uint id = 0; id < ITEMS; id++)
        expected[id] = id * (id + 1) / 2 + ITEMS - 1;
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, source, "-cl-std=CL3.0"), RANGE(ITEMS, ITEMS), ARG(out));
    assert_buffer(fixture, out, expected, ITEMS);
}

/* On a GPU the four sub-groups share a warp. Each waits for the one after it, and votes meanwhile. */
static void small_sub_groups_make_progress_independently(void **state)
{
    struct fixture *fixture = *state;
    const char *source =
        requiring(fixture, 8, SOURCE(kernel void k(global atomic_uint * done, global uint * out) {
                      uint turn = 3 - get_sub_group_id();
                      while (sub_group_any(
                          atomic_load_explicit(done, memory_order_acquire, memory_scope_device) < turn)) {
                      }
                      if (get_sub_group_local_id() > turn)
                          out[get_global_id(0)] = sub_group_non_uniform_reduce_add(1);
                      sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
                      if (sub_group_elect())
                          atomic_fetch_add_explicit(done, 1, memory_order_release, memory_scope_device);
                  }));
    cl_uint expected[32];
    for (cl_uint id = 0; id < COUNT_OF(expected); id++)
        expected[id] = id % 8 > 3 - id / 8 ? 4 + id / 8 : 0;
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, source, "-cl-std=CL3.0"), RANGE(32, 32),
               ARG(make_buffer(fixture, sizeof(cl_uint), NULL)), ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

static void kernel_that_cannot_fit_the_registers_reports_spills(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global volatile float16 * data) {
                                        float16 values[32];
                                        data += 32 * get_global_id(0);
                                        _Pragma("unroll") for (int i = 0; i < 32; i++) values[i] = data[i];
                                        _Pragma("unroll") for (int i = 0; i < 32; i++) data[i] =
                                            values[31 - i];
                                    }),
                                    NULL);
    cl_ulong spilled = 0;
    assert_ok(clGetKernelWorkGroupInfo(kernel, fixture->device, CL_KERNEL_SPILL_MEM_SIZE_INTEL,
                                       sizeof spilled, &spilled, NULL));
    assert_true(spilled > 0);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(listed_sizes_are_given_and_others_refused),
        ON_EACH_DEVICE(intel_functions_imply_eight_unless_a_size_is_required),
        ON_EACH_DEVICE(work_group_functions_combine_many_small_sub_groups),
        ON_EACH_DEVICE_WITH(small_sub_groups_make_progress_independently, NEEDS_FORWARD_PROGRESS),
        ON_CPU(kernel_that_cannot_fit_the_registers_reports_spills),
        ON_GPU_WITH(kernel_that_cannot_fit_the_registers_reports_spills, NEEDS_CUDA));
}
