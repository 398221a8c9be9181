/* Tests WEFT_CHECK with memory other than plain buffers, and with programs that are not simply built from
 * source. */
#include "support/support.h"

static const char poke[] = "kernel void poke(global int *cells, int index) { cells[index] = 7; }";

static char *check(struct fixture *fixture, void (*function)(cl_device_type type))
{
    struct child child = run_child(fixture, function, STRINGS("WEFT_CHECK=1"));
    assert_succeeded(child);
    return child.errors;
}

static void overrun_sub_buffer(cl_device_type type)
{
    static const int zeros[1024];
    struct fixture *fixture = fixture_open(type);
    cl_mem whole = make_buffer(fixture, sizeof zeros, NULL);
    cl_mem part =
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 40}, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, poke, NULL), RANGE(1, 1), ARG(part), ARG(10));
    assert_buffer(fixture, whole, zeros, COUNT_OF(zeros));
    assert_ok(clReleaseMemObject(part));
    fixture_close(fixture);
}

static void sub_buffer_ends_before_its_parent(void **state)
{
    assert_contains(check(*state, overrun_sub_buffer),
                    "write of 4 bytes at offset 40 of 'cells', which has 40 bytes");
}

static void step_around_shared_memory(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(fixture, poke, NULL);
    int *cells =
        clSVMAlloc(fixture->context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 8 * sizeof(int), 0);
    cells[0] = 0;
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, cells + 5));
    for (int index = -5; index >= -6; index--) {
        assert_ok(clSetKernelArg(kernel, 1, sizeof index, &index));
        launch(fixture, kernel, RANGE(1, 1));
    }
    assert_int_equal(cells[0], 7);
    clSVMFree(fixture->context, cells);
    fixture_close(fixture);
}

static void pointer_into_shared_memory_may_reach_all_of_it(void **state)
{
    assert_string_equal(
        check(*state, step_around_shared_memory),
        "weft: error: <source>:1: write of 4 bytes at offset -4 of 'cells', which has 32 bytes\n"
        "     1 | kernel void poke(global int *cells, int index) { cells[index] = 7; }\n"
        "       in kernel poke, work-item (0, 0, 0)\n");
}

static void overrun_in_header(cl_device_type type)
{
    static const char header[] =
        "\xef\xbb\xbf/* caf\xe9 */\r\nvoid put(global int *to)\r\n{\r\n    to[4] = 1;\r\n}\r\n";
    struct fixture *fixture = fixture_open(type);
    write_file(scratch_path(fixture, "my headers/put.h"), header, strlen(header));
    const char *options = format_text(fixture, "-I \"%s\"", scratch_path(fixture, "my headers"));
    cl_kernel kernel =
        build_kernel(fixture, "#include \"put.h\"\nkernel void k(global int *a) { put(a); }", options);
    RUN_KERNEL(fixture, kernel, ((struct range){.global = {1, 1}, .offset = {3, 9}}),
               ARG(make_buffer(fixture, 16, NULL)));
    fixture_close(fixture);
}

static void report_quotes_a_header_from_another_editor(void **state)
{
    assert_contains(check(*state, overrun_in_header),
                    "my headers/put.h:4: write of 4 bytes at offset 16 of 'a', which has 16 bytes\n"
                    "     4 |     to[4] = 1;\n"
                    "       in kernel k, work-item (3, 9, 0)\n");
}

static void overrun_in_saved_binary(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    size_t size = 0;
    const unsigned char *binary = (unsigned char *)read_file(fixture, scratch_path(fixture, "binary"), &size);
    cl_program program =
        clCreateProgramWithBinary(fixture->context, 1, &fixture->device, &size, &binary, NULL, NULL);
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    RUN_KERNEL(fixture, program_kernel(fixture, program, "poke"), RANGE(1, 1),
               ARG(make_buffer(fixture, 16, NULL)), ARG(4));
    assert_ok(clReleaseProgram(program));
    fixture_close(fixture);
}

static void binary_from_an_unchecked_run_is_checked_without_lines(void **state)
{
    struct fixture *fixture = *state;
    size_t size = 0;
    cl_program program = build_program(fixture, poke, NULL);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    void *binary = host_memory(fixture, size);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    write_file(scratch_path(fixture, "binary"), binary, size);
    assert_contains(check(fixture, overrun_in_saved_binary),
                    "error: write of 4 bytes at offset 16 of 'cells'");
}

static void divide_in_constructor(cl_device_type type)
{
    static const char source[] = "global int zero;\n"
                                 "struct share { int size; share() { size = 7 / zero; } } each;\n"
                                 "kernel void k(global int *a) { *a = zero = each.size; }";
    struct fixture *fixture = fixture_open(type);
    RUN_KERNEL(fixture, build_kernel(fixture, source, "-cl-std=CLC++"), RANGE(1, 1),
               ARG(make_buffer(fixture, 4, NULL)));
    fixture_close(fixture);
}

static void constructor_of_a_variable_is_checked(void **state)
{
    assert_contains(check(*state, divide_in_constructor), "<source>:2: integer division by zero");
}

static void print_in_constructor(cl_device_type type)
{
    static const char source[] = "struct greeter { greeter() { printf(\"hello\"); } };\n"
                                 "static greeter first;\n"
                                 "kernel void k() {}";
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(fixture, source, "-cl-std=CLC++");
    launch(fixture, kernel, RANGE(1, 1));
    launch(fixture, kernel, RANGE(1, 1));
    fixture_close(fixture);
}

static void constructor_prints_once_with_and_without_checks(void **state)
{
    assert_string_equal(run_child(*state, print_in_constructor, NULL).output, "hello");
    assert_string_equal(run_child(*state, print_in_constructor, STRINGS("WEFT_CHECK=1")).output, "hello");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(sub_buffer_ends_before_its_parent),
                     ON_EACH_DEVICE_WITH(pointer_into_shared_memory_may_reach_all_of_it, NEEDS_SVM),
                     ON_EACH_DEVICE(report_quotes_a_header_from_another_editor),
                     ON_EACH_DEVICE(binary_from_an_unchecked_run_is_checked_without_lines),
                     ON_CPU(constructor_of_a_variable_is_checked),
                     ON_EACH_DEVICE(constructor_prints_once_with_and_without_checks));
}
