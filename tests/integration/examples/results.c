/* Runs each example as a user would, and checks what it prints or draws. */
#include "support/support.h"

#include <math.h>
#include <unistd.h>

static const char *device_word(const struct fixture *fixture)
{
    return fixture->type == CL_DEVICE_TYPE_GPU ? "gpu" : "cpu";
}

static char *example_path(struct fixture *fixture, const char *name)
{
    return built_path(fixture, format_text(fixture, "examples/%s", name));
}

/* Runs a command in the scratch folder, asserts that it succeeds, and returns its output. */
static const char *output_of(struct fixture *fixture, const char *const *arguments)
{
    assert_int_equal(chdir(scratch_path(fixture, "")), 0);

    struct child child = run_command(fixture, arguments, NULL);
    assert_succeeded(child);
    assert_string_equal(child.errors, "");
    return child.output;
}

static const char *run_example(struct fixture *fixture, const char *name, const char *argument)
{
    return output_of(fixture, STRINGS(example_path(fixture, name), argument));
}

/* Returns the rest of the line of `output` on which the fixture's device is first named. */
static char *after_device(struct fixture *fixture, const char *output)
{
    char name[256];

    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_NAME, sizeof name, name, NULL));
    assert_contains(output, name);
    const char *rest = strstr(output, name) + strlen(name);
    return format_text(fixture, "%.*s", (int)strcspn(rest, "\n"), rest);
}

static const unsigned char *read_picture(struct fixture *fixture, const char *name, int width, int height)
{
    size_t size;
    const char *header = format_text(fixture, "P6\n%d %d\n255\n", width, height);
    const char *contents = read_file(fixture, scratch_path(fixture, name), &size);

    assert_int_equal(size, strlen(header) + 3 * width * height);
    assert_memory_equal(contents, header, strlen(header));
    return (const unsigned char *)contents + strlen(header);
}

static void list_platforms_names_the_device(void **state)
{
    const char *output = run_example(*state, "list_platforms", NULL);

    assert_contains(output, "Weft (OpenCL 3.");
    assert_contains(after_device(*state, output), "compute units");
}

static void add_vectors_is_right(void **state)
{
    const char *output = run_example(*state, "add_vectors", device_word(*state));

    assert_string_equal(after_device(*state, output), ": 1000000 of 1000000 sums are right");
    assert_contains(run_example(*state, "add_vectors", NULL), ": 1000000 of 1000000 sums are right");
}

static void matrix_product_is_right(void **state)
{
    assert_contains(after_device(*state, run_example(*state, "matrix_product", NULL)), "result right");
}

static void cooperative_matrices_are_right(void **state)
{
    assert_contains(run_example(*state, "cooperative_matrices", device_word(*state)), "result right");
}

/* Flat areas keep their colour but for the vignette, and the discs' rims are dark. */
static void image_filters_outline_the_discs(void **state)
{
    run_example(*state, "image_filters", device_word(*state));

    const unsigned char *pixel = read_picture(*state, "filtered.ppm", 640, 480);
    for (int y = 0; y < 480; y++) {
        for (int x = 0; x < 640; x++, pixel += 3) {
            const int disc[] = {x / 160 * 80, y / 160 * 120, 40};
            double from_rim = hypot(x % 160 - 80, y % 160 - 80) - 60;
            double light = 1 - pow(x / 640.0 - 0.5, 2) - pow(y / 480.0 - 0.5, 2);
            for (int c = 0; c < 3; c++) {
                if (fabs(from_rim) > 3)
                    assert_true(fabs(pixel[c] - (from_rim < 0 ? disc[c] : 220) * light) < 1);
                else if (fabs(from_rim) < 0.5)
                    assert_true(pixel[c] < 40);
            }
        }
    }
}

/* Each layer winds up where the first wave crosses it, and the two vortices are mirror images. */
static void fluid_forms_two_vortices(void **state)
{
    assert_contains(run_example(*state, "fluid", device_word(*state)), "density went from 1 to ");

    const unsigned char (*pixels)[256][3] = (const void *)read_picture(*state, "fluid.ppm", 256, 256);
    for (int y = 0; y < 256; y++)
        for (int x = 0; x < 256; x++)
            assert_true(abs(pixels[y][x][0] - pixels[255 - y][(x + 128) % 256][2]) <= 8);
    assert_true(pixels[64][128][2] == 255 && pixels[64][128][0] < 128);
    assert_true(pixels[192][0][0] == 255 && pixels[192][0][2] < 128);
    assert_true(pixels[128][128][1] > 240);
}

static void cpu_and_gpu_share_the_work(void **state)
{
    enum { COUNT = 4096 * 1024 };
    unsigned short *steps = host_memory(*state, (COUNT + 1) * sizeof *steps);
    unsigned long total = 0;

    for (unsigned long start = 2; start <= COUNT; start++) {
        unsigned long n = start;
        for (; n >= start; steps[start]++)
            n = n % 2 ? 3 * n + 1 : n / 2;
        total += steps[start] += steps[n];
    }

    const char *output = run_example(*state, "cpu_and_gpu", NULL);
    assert_contains(output, format_text(*state, "take %lu steps", total));
    assert_string_equal(after_device(*state, output), "");
}

static const char *run_heat(struct fixture *fixture, const char *ranks, const char *binding)
{
    /* Unlike MPICH, Open MPI must be told to allow root, and more ranks than cores. */
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 1);
    return output_of(fixture, STRINGS("mpiexec", "-n", ranks, "-bind-to", binding,
                                      example_path(fixture, "heat_mpi"), device_word(fixture)));
}

static const char *heat_result(struct fixture *fixture, const char *output)
{
    assert_contains(output, "mean error");
    return format_text(fixture, "%.35s", strstr(output, "mean error"));
}

static void heat_on_three_ranks_equals_one(void **state)
{
    const char *alone = run_heat(*state, "1", "none"), *shared = run_heat(*state, "3", "none");

    assert_contains(shared, "rank 2: ");
    assert_contains(after_device(*state, shared), "compute units");
    assert_string_equal(heat_result(*state, shared), heat_result(*state, alone));
}

static void bound_rank_keeps_to_its_processor(void **state)
{
    assert_string_equal(after_device(*state, run_heat(*state, "1", "hwthread")), ", compute units: 1");
}

static void pyopencl_sums_and_scans(void **state)
{
    /* The cache of PyOpenCL 2026.1.1 fails with a warning, whatever the driver. */
    const char *output =
        output_of(*state, STRINGS("env", "PYOPENCL_NO_CACHE=1", PYTHON,
                                  example_path(*state, "sum_and_scan.py"), device_word(*state)));

    assert_string_equal(after_device(*state, output), ": the sum is 499500000, and the results are right");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(list_platforms_names_the_device),
                     ON_EACH_DEVICE(add_vectors_is_right), ON_EACH_DEVICE(matrix_product_is_right),
                     ON_EACH_DEVICE_WITH(cooperative_matrices_are_right, NEEDS_MATRICES),
                     ON_EACH_DEVICE(image_filters_outline_the_discs),
                     ON_EACH_DEVICE(fluid_forms_two_vortices), ON_EACH_DEVICE(cpu_and_gpu_share_the_work),
                     ON_EACH_DEVICE(heat_on_three_ranks_equals_one),
                     ON_CPU(bound_rank_keeps_to_its_processor), ON_EACH_DEVICE(pyopencl_sums_and_scans));
}
