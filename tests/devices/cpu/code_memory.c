/* Tests how loaded kernels lie in the address space, by reading the process's list of mappings. */
#include "support/support.h"

enum { KERNEL_COUNT = 200, MOST_NEW_MAPPINGS = 40, ROUNDS = 4 };

struct mappings {
    size_t count, writable_code_count;
    long resident_code_kilobytes; /* in executable mappings that belong to no file */
};

static struct mappings read_mappings(void)
{
    struct mappings found = {0};
    FILE *file = fopen("/proc/self/smaps", "r");
    assert_non_null(file);
    bool is_loaded_code = false;
    for (char line[4400], access[5]; fgets(line, sizeof line, file);) {
        if (!strncmp(line, "Rss:", 4) && is_loaded_code)
            found.resident_code_kilobytes += strtol(line + 4, NULL, 10);
        if (sscanf(line, "%*[0-9a-f]-%*[0-9a-f] %4s", access) != 1)
            continue;
        found.count++;
        found.writable_code_count += access[1] == 'w' && access[2] == 'x';
        is_loaded_code = access[2] == 'x' && !strpbrk(line, "/[");
    }
    fclose(file);
    return found;
}

/* All programs have the same source, so all but the first take their code from the cache. */
static cl_kernel load_kernel(struct fixture *fixture, cl_mem out, cl_int index)
{
    const char *source = SOURCE(constant int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
                                kernel void k(global int *out, int i) { *out = table[i % 8] + i; });
    cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    assert_ok(clReleaseProgram(program));
    RUN_KERNEL(fixture, kernel, RANGE(1, 0), ARG(out), ARG(index));
    cl_int expected = (cl_int[]){3, 1, 4, 1, 5, 9, 2, 6}[index % 8] + index;
    assert_buffer(fixture, out, &expected, 1);
    return kernel;
}

static void loaded_kernels_share_mappings_and_give_memory_back(void **state)
{
    struct fixture *fixture = *state;
    cl_mem out = make_buffer(fixture, sizeof(cl_int), NULL);
    cl_kernel kernels[KERNEL_COUNT];
    assert_ok(clReleaseKernel(load_kernel(fixture, out, 0)));
    struct mappings before = read_mappings();
    for (cl_int i = 0; i < KERNEL_COUNT; i++)
        kernels[i] = load_kernel(fixture, out, i);
    struct mappings full = read_mappings();
    assert_in_range(full.count, 0, before.count + MOST_NEW_MAPPINGS);
    assert_int_equal(full.writable_code_count, 0);

    /* Every other kernel is replaced, which leaves holes between those that stay. */
    for (cl_int i = 0; i < KERNEL_COUNT * ROUNDS; i += 2) {
        assert_ok(clReleaseKernel(kernels[i % KERNEL_COUNT]));
        kernels[i % KERNEL_COUNT] = load_kernel(fixture, out, i);
    }
    struct mappings after = read_mappings();
    assert_in_range(after.count, 0, before.count + MOST_NEW_MAPPINGS);
    assert_in_range(after.resident_code_kilobytes, 1, full.resident_code_kilobytes * 3 / 2);
    for (cl_int i = 0; i < KERNEL_COUNT; i++) {
        launch(fixture, kernels[i], RANGE(1, 0));
        assert_ok(clReleaseKernel(kernels[i]));
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(loaded_kernels_share_mappings_and_give_memory_back));
}
