/* Tests program binaries: saving, loading, damaged ones, and those that earlier releases wrote. */
#include "support/answers.h"

/* The files data/format-N-*.bin were saved from data/saved*.cl by the first release to write format N, those
 * from saved.cl with -cl-std=CL2.0. They are never made again. */
enum { NEWEST_FORMAT = 1, FORMAT_OFFSET = 8 };

struct binary {
    unsigned char *bytes;
    size_t size;
};

static struct binary binary_of(struct fixture *fixture, cl_program program)
{
    struct binary binary = {0};

    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.size, &binary.size, NULL));
    binary.bytes = host_memory(fixture, binary.size + 1);
    assert_ok(
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.bytes, (void *)&binary.bytes, NULL));
    return binary;
}

static cl_program try_to_load(struct fixture *fixture, struct binary binary, cl_int expected)
{
    cl_int status, own_status = 1;
    cl_program program =
        clCreateProgramWithBinary(fixture->context, 1, &fixture->device, &binary.size,
                                  (const unsigned char **)&binary.bytes, &own_status, &status);

    assert_status(status, expected);
    assert_status(own_status, expected);
    assert_int_equal(program != NULL, expected == CL_SUCCESS);
    return program;
}

static cl_program load(struct fixture *fixture, struct binary binary)
{
    return own_program(fixture, try_to_load(fixture, binary, CL_SUCCESS));
}

static cl_program load_and_build(struct fixture *fixture, struct binary binary)
{
    cl_program program = load(fixture, binary);

    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void executable_comes_back_the_same(void **state)
{
    struct fixture *fixture = *state;
    struct binary binary = binary_of(fixture, build_program(fixture, source_giving(fixture, "N"), "-DN=42"));
    cl_program program = load(fixture, binary);

    assert_status(clBuildProgram(program, 0, NULL, "-unknown", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    assert_ok(clBuildProgram(program, 0, NULL, "-DN=42", NULL, NULL));
    assert_int_equal(answer_of(fixture, program), 42);
    struct binary again = binary_of(fixture, program);
    assert_int_equal(again.size, binary.size);
    assert_memory_equal(again.bytes, binary.bytes, binary.size);
}

static void objects_and_libraries_can_be_saved(void **state)
{
    struct fixture *fixture = *state;
    cl_program user = compiled_program(
        fixture, format_text(fixture, "int part(void); %s", source_giving(fixture, "part()")));
    cl_program library =
        LINK(fixture, "-create-library", compiled_program(fixture, "int part(void) { return 7; }"));

    assert_int_equal(answer_of(fixture, LINK(fixture, NULL, load(fixture, binary_of(fixture, user)),
                                             load(fixture, binary_of(fixture, library)))),
                     7);
    assert_int_equal(
        answer_of(fixture,
                  load_and_build(fixture,
                                 binary_of(fixture, compiled_program(fixture, source_giving(fixture, "8"))))),
        8);
}

static void every_truncation_and_flipped_bit_is_refused(void **state)
{
    struct fixture *fixture = *state;
    struct binary binary = binary_of(fixture, build_program(fixture, source_giving(fixture, "1"), NULL));

    for (size_t size = 1; size < binary.size; size++)
        try_to_load(fixture, (struct binary){binary.bytes, size}, CL_INVALID_BINARY);
    try_to_load(fixture, (struct binary){binary.bytes, binary.size + 1}, CL_INVALID_BINARY);
    for (size_t i = 0; i < binary.size; i++) {
        binary.bytes[i] ^= 1 << i % 8;
        try_to_load(fixture, binary, CL_INVALID_BINARY);
        binary.bytes[i] ^= 1 << i % 8;
    }
    assert_contains(fixture->message, "truncated or corrupt");
    assert_int_equal(answer_of(fixture, load_and_build(fixture, binary)), 1);
}

static struct binary read_binary(struct fixture *fixture, const char *path)
{
    struct binary binary = {0};

    binary.bytes = (unsigned char *)read_file(fixture, path, &binary.size);
    return binary;
}

/* Returns the name that the saved binaries have for the fixture's device. */
static const char *own_target(struct fixture *fixture)
{
    return fixture->type != CL_DEVICE_TYPE_GPU         ? "cpu"
           : device_has(fixture->device, NEEDS_VULKAN) ? "vulkan"
                                                       : "gpu";
}

/* Reads a binary that an earlier release saved. `kind` is "" for source, "spirv-" or "object-". */
static struct binary saved_binary(struct fixture *fixture, int format, const char *kind, const char *target)
{
    return read_binary(fixture, built_path(fixture, format_text(fixture, "tests/data/api/format-%d-%s%s.bin",
                                                                format, kind, target)));
}

static void foreign_binaries_are_refused(void **state)
{
    struct fixture *fixture = *state;

    try_to_load(fixture, read_binary(fixture, "/proc/self/exe"), CL_INVALID_BINARY);
    assert_contains(fixture->message, "not a Weft program");
    for (const char *const *target = STRINGS("cpu", "gpu", "vulkan"); *target; target++)
        if (strcmp(*target, own_target(fixture)) != 0) {
            try_to_load(fixture, saved_binary(fixture, NEWEST_FORMAT, "", *target), CL_INVALID_BINARY);
            assert_contains(fixture->message, "the binary is for a");
        }
}

static void every_format_still_runs(void **state)
{
    enum { COUNT = 8 };
    struct fixture *fixture = *state;
    struct {
        int add;
        float scale;
    } settings = {100, 2};
    int expected[COUNT];

    for (int i = 0; i < COUNT; i++)
        expected[i] = 2 * (COUNT - 1 - i) + 100 + 1000 + 10 * (i % 2 + 1);
    for (int format = 1; format <= NEWEST_FORMAT; format++) {
        cl_program program = load_and_build(fixture, saved_binary(fixture, format, "", own_target(fixture)));
        cl_mem out = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, program_kernel(fixture, program, "mirror"), RANGE(COUNT, COUNT), ARG(out),
                   ARG_LOCAL(sizeof expected), ARG(settings));
        assert_buffer(fixture, out, expected, COUNT);
    }
}

static void every_format_made_from_spirv_still_runs(void **state)
{
    struct fixture *fixture = *state;

    for (int format = 1; format <= NEWEST_FORMAT; format++) {
        cl_program program =
            load_and_build(fixture, saved_binary(fixture, format, "spirv-", own_target(fixture)));
        cl_mem totals = make_buffer(fixture, sizeof(cl_int[2]), NULL);
        RUN_KERNEL(fixture, program_kernel(fixture, program, "count"), RANGE(16, 8), ARG(totals));
        assert_buffer(fixture, totals, ((cl_int[]){2 * (8 + 32), 2 * (4 + 32)}), 2);
    }
}

static void objects_of_every_format_still_link(void **state)
{
    struct fixture *fixture = *state;
    cl_program rest =
        compiled_program(fixture, "int add_offset(int); int factor(void) { return add_offset(-1); }");

    for (int format = 1; format <= NEWEST_FORMAT; format++) {
        cl_program object = load(fixture, saved_binary(fixture, format, "object-", own_target(fixture)));
        assert_int_equal(answer_of(fixture, LINK(fixture, NULL, object, rest)), 42);
    }
}

static void the_format_written_now_has_a_fixture(void **state)
{
    assert_int_equal(binary_of(*state, build_program(*state, "", NULL)).bytes[FORMAT_OFFSET], NEWEST_FORMAT);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(executable_comes_back_the_same),
        ON_EACH_DEVICE(objects_and_libraries_can_be_saved),
        ON_CPU(every_truncation_and_flipped_bit_is_refused), ON_EACH_DEVICE(foreign_binaries_are_refused),
        ON_EACH_DEVICE(every_format_still_runs), ON_EACH_DEVICE(every_format_made_from_spirv_still_runs),
        ON_EACH_DEVICE(objects_of_every_format_still_link), ON_CPU(the_format_written_now_has_a_fixture));
}
