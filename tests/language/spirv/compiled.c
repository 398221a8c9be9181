/* Tests OpenCL C that Clang has compiled to SPIR-V, with and without optimisation. */
#include "modules.h"

enum { ITEMS = 8 };

static const char *const levels[] = {"-O0", "-O2"};

/* Runs the kernel "k" as one group, with the output buffer and then `extra` as arguments, and checks the
 * output. */
static void check(struct fixture *fixture, const char *source, const struct argument *extra,
                  const cl_int expected[ITEMS])
{
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        cl_kernel kernel =
            program_kernel(fixture, build_module(fixture, compile(fixture, source, levels[i])), "k");
        cl_mem out = make_buffer(fixture, ITEMS * sizeof(cl_int), NULL);
        if (extra)
            assert_ok(clSetKernelArg(kernel, 1, extra->size, extra->value));
        RUN_KERNEL(fixture, kernel, RANGE(ITEMS, ITEMS), ARG(out));
        assert_buffer(fixture, out, expected, ITEMS);
    }
}

static void barrier_orders_local_memory(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out) {
        local int shared[8];
        size_t i = get_local_id(0);
        shared[i] = i * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[7 - i];
    }),
          NULL, (cl_int[]){49, 36, 25, 16, 9, 4, 1, 0});
}

static void a_component_store_keeps_the_other_components(void **state)
{
    check(*state, SOURCE(kernel void k(global int4 * out) {
        int i = get_global_id(0);
        out[i / 4][i % 4] = i + 1;
    }),
          NULL, (cl_int[]){1, 2, 3, 4, 5, 6, 7, 8});
}

static void atomics_and_collectives_see_all_items(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out) {
        int i = get_global_id(0);
        atomic_add(out, i);
        atomic_min(out + 1, -i);
        atomic_cmpxchg(out + 2, 0, 9);
        atomic_fetch_or_explicit((global atomic_int *)out + 3, 1 << i, memory_order_release);
        int before = work_group_scan_exclusive_add(i), least = work_group_reduce_min(i - 3);
        if (i >= 4)
            out[i] = before + least;
    }),
          NULL, (cl_int[]){28, -7, 9, 255, 3, 7, 12, 18});
}

static void structure_argument_keeps_its_layout(void **state)
{
    struct {
        cl_char tag;
        cl_float4 vector;
        cl_short last;
    } value = {1, {{20, 300, 4000}}, -5};
    check(*state,
          SOURCE(
              struct s {
                  char tag;
                  float3 vector;
                  short last;
              };
              kernel void k(global int *out, struct s value) {
                  value.tag += get_global_id(0);
                  out[get_global_id(0)] = value.tag + value.vector.z + value.last;
              }),
          &(struct argument){sizeof value, &value},
          (cl_int[]){3996, 3997, 3998, 3999, 4000, 4001, 4002, 4003});
}

static void library_functions_get_their_overloads(void **state)
{
    check(*state,
          SOURCE(constant float table[] = {1.5f, 12.0f, -7.25f, 2.0f}; kernel void k(global int *out) {
              if (get_global_id(0))
                  return;
              int exponent, zero = out[0];
              float whole;
              float4 v = vload4(zero, table);
              frexp(v.y, &exponent);
              fract(v.z, &whole);
              vstore4((int4)(exponent, whole, dot(v.xy, v.zw), pown(v.w, 5)), 0, out);
              out[4] = convert_int(max(zero - 1, 1));
              out[5] = max((uint)zero - 1, 1u);
              out[6] = upsample((short)(zero - 1), (ushort)2);
              out[7] = shuffle(v, (uint2)(3, 1)).y;
          }),
          NULL, (cl_int[]){4, -8, 13, 32, 1, -1, -65534, 12});
}

/* A SPIR-V module does not say whether texels are signed, so the image's format must decide. */
static void integer_images_are_read_by_their_format(void **state)
{
    struct fixture *fixture = *state;
    static const cl_uchar texels[ITEMS] = {0, 1, 127, 128, 200, 253, 254, 255};
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        cl_image_format format = {CL_R, is_signed ? CL_SIGNED_INT8 : CL_UNSIGNED_INT8};
        cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = ITEMS, .image_height = 1};
        cl_mem image =
            clCreateImage(fixture->context, CL_MEM_COPY_HOST_PTR, &format, &shape, (void *)texels, NULL);
        cl_int expected[ITEMS];
        for (int i = 0; i < ITEMS; i++)
            expected[i] = (is_signed ? (cl_char)texels[i] : texels[i]) + ITEMS;
        check(
            fixture,
            format_text(fixture,
                        "constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;"
                        "kernel void k(global int *out, read_only image2d_t image) {"
                        "    int i = get_global_id(0);"
                        "    out[i] = read_image%s(image, nearest, (int2)(i, 0)).x + get_image_width(image);"
                        "}",
                        is_signed ? "i" : "ui"),
            &ARG(image), expected);
        clReleaseMemObject(image);
    }
}

static void pipe_carries_packets(void **state)
{
    struct fixture *fixture = *state;
    cl_program program =
        build_module(fixture, compile(fixture,
                                      SOURCE(
                                          kernel void put(write_only pipe int to) {
                                              int value = get_global_id(0) * 3;
                                              write_pipe(to, &value);
                                          } kernel void take(read_only pipe int from, global int *out) {
                                              int value;
                                              if (!read_pipe(from, &value))
                                                  out[value / 3] = value;
                                          }),
                                      "-O0"));
    cl_mem pipe = clCreatePipe(fixture->context, 0, sizeof(cl_int), ITEMS, NULL, NULL);
    cl_mem out = make_buffer(fixture, ITEMS * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, program_kernel(fixture, program, "put"), RANGE(ITEMS, 0), ARG(pipe));
    RUN_KERNEL(fixture, program_kernel(fixture, program, "take"), RANGE(ITEMS, 0), ARG(pipe), ARG(out));
    assert_buffer(fixture, out, ((cl_int[]){0, 3, 6, 9, 12, 15, 18, 21}), ITEMS);
    clReleaseMemObject(pipe);
}

static void print_numbers(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    struct module module =
        compile(fixture, "kernel void k(int n) { printf(\"%d %.1f %s\\n\", n, n * 0.5f, \"end\"); }", "-O2");
    RUN_KERNEL(fixture, program_kernel(fixture, build_module(fixture, module), "k"), RANGE(1, 1),
               ARG((cl_int)5));
    fixture_close(fixture);
}

static void printf_reaches_the_output(void **state)
{
    struct child child = run_child(*state, print_numbers, NULL);
    assert_succeeded(child);
    assert_string_equal(child.output, "5 2.5 end\n");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(barrier_orders_local_memory),
                     ON_EACH_DEVICE(a_component_store_keeps_the_other_components),
                     ON_EACH_DEVICE(atomics_and_collectives_see_all_items),
                     ON_EACH_DEVICE(structure_argument_keeps_its_layout),
                     ON_EACH_DEVICE(library_functions_get_their_overloads),
                     ON_EACH_DEVICE(integer_images_are_read_by_their_format),
                     ON_EACH_DEVICE(printf_reaches_the_output), ON_CPU(pipe_carries_packets));
}
