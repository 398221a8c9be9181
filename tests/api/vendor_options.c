/* Tests the build options that applications pass because other vendors' drivers take them. */
#include "support/answers.h"

static void tuning_options_are_ignored_with_a_note(void **state)
{
    static const char *const options[] = {
        "-cl-nv-arch sm_75 -cl-nv-verbose",
        "-cl-nv-arch=sm_75 -nv-m64",
        "-cl-intel-256-GRF-per-thread -cl-intel-reqd-eu-thread-count 4 -cl-intel-reqd-eu-thread-count=4",
        "-ze-opt-large-register-file -ze-opt-level=2 -ze-opt-large-grf-kernel get",
        "-ftarget-compile-fast -ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode",
        "-igc_opts PartitionUnit=1,SubroutineThreshold=50000",
        "-x spir -spir-std=1.2",
        "-fno-bin-llvmir -fbin-exe -save-temps -save-temps=isa/ -mllvm -amdgpu-early-inline-all",
        "-fkernel-vectorizer=4 -qcom-accelerate-16-bit",
    };
    struct fixture *fixture = *state;

    for (size_t i = 0; i < COUNT_OF(options); i++) {
        /* The second build comes from the cache. */
        for (int round = 0; round < 2; round++) {
            cl_program program = build_program(fixture, source_giving(fixture, "N"),
                                               format_text(fixture, "-Werror %s -DN=42", options[i]));
            assert_int_equal(answer_of(fixture, program), 42);
            assert_string_equal(
                build_log(fixture, program),
                format_text(fixture, "note: these options are for other drivers, and were ignored: %s\n",
                            options[i]));
        }
    }
}

static void note_is_hidden_with_the_warnings(void **state)
{
    cl_program program = build_program(*state, source_giving(*state, "1"), "-igc_opts 'A=1, B=2' -w");

    assert_string_equal(build_log(*state, program), "");
}

static void links_take_them_too(void **state)
{
    struct fixture *fixture = *state;
    cl_program program = LINK(fixture, "-g -s a.cl -nv-line-info -ze-opt-disable -ze-take-global-address",
                              compiled_program(fixture, source_giving(fixture, "3")));

    assert_int_equal(answer_of(fixture, program), 3);
    assert_contains(build_log(fixture, program), "ignored: -ze-take-global-address\n");
}

static void language_options_select_the_language(void **state)
{
    static const struct {
        const char *options;
        int version;
    } cases[] = {{"-x clc++", 100},
                 {"-cl-std=CL2.0 -xclcpp", 100},
                 {"-x clc++ -cl-std=CL3.0", 202100},
                 {"-cl-std=CLC++2021 -x clc++", 202100}};
    const char *templated = format_text(*state, "template <int N> int same() { return N; } %s",
                                        source_giving(*state, "same<__OPENCL_CPP_VERSION__>()"));
    const char *plain = source_giving(*state, "__OPENCL_C_VERSION__");

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(answer(*state, templated, cases[i].options), cases[i].version);
    assert_int_equal(answer(*state, plain, "-x clc++ -x cl"), 120);
    assert_int_equal(answer(*state, plain, "-cl-nv-cstd=CL1.1"), 110);
}

static void synonyms_have_their_meaning(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, "kernel void k(void) {}",
                                    "-cl-std=CL3.0 -ze-opt-uniform-work-group-size -profiling -O5");
    const size_t global = 5, local = 2;

    assert_status(clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL),
                  CL_INVALID_WORK_GROUP_SIZE);
}

static void source_takes_the_name_of_its_file(void **state)
{
    struct fixture *fixture = *state;
    const char *path = scratch_path(fixture, "my kernels/main.cl");
    const char *options = format_text(fixture, "-g -s \"%s\"", path);

    assert_int_equal(answer(fixture, source_giving(fixture, "sizeof __FILE__"), options), strlen(path) + 1);
    assert_contains(failed_build_log(fixture, "\nmistake", options), format_text(fixture, "%s:2:1", path));
}

static void what_no_vendor_takes_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"-cl-nv-maxregcount=32", "unknown option: '-cl-nv-maxregcount=32'"},
        {"-cl-intel-", "unknown option"},
        {"-save-temp", "unknown option"},
        {"-shared", "unknown option"},
        {"-Xclang -load", "unknown option"},
        {"-x fortran", "'fortran'"},
        {"-cl-nv-cstd=CL9", "the language is not"},
        {"-cl-nv-arch", "lacks its value: '-cl-nv-arch'"},
        {"-g -s", "lacks its value: '-s'"},
        {"-cl-nv-verbose -bogus", "'-bogus'"},
    };
    cl_program program = unbuilt_program(*state, source_giving(*state, "1"));

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_status(clBuildProgram(program, 0, NULL, cases[i][0], NULL, NULL), CL_INVALID_BUILD_OPTIONS);
        assert_contains(build_log(*state, program), cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(tuning_options_are_ignored_with_a_note),
                     ON_CPU(note_is_hidden_with_the_warnings), ON_CPU(links_take_them_too),
                     ON_CPU(language_options_select_the_language), ON_CPU(synonyms_have_their_meaning),
                     ON_CPU(source_takes_the_name_of_its_file), ON_CPU(what_no_vendor_takes_is_refused));
}
