/* Tests source text and build options in the forms that editors save and people type. */
#include "support/answers.h"

#define BODY(end)                               \
    "#define TWICE(x) \\" end "((x) + (x))" end \
    "kernel void get(global int *out) { *out = TWICE(20) + __LINE__; }"

static const char *const saved_forms[] = {
    "// clean\n" BODY("\n") "\n",
    "\xef\xbb\xbf// byte order mark\n" BODY("\n"),
    "// Windows\r\n" BODY("\r\n") "\r\n",
    "// classic Mac\r" BODY("\r"),
    "/* Latin-1: Gr\xf6\xdf"
    "e in \xb5m */\n" BODY("\n"),
    "// GBK: \xbc\xc6\xcb\xe3\n" BODY("\n"),
    "// UTF-8: \xce\xb1 \xe2\x89\xa4 \xce\xb2\n" BODY("\n") " // no final newline",
    "\f\t\n" BODY("\n") "\n\n\n",
};

static void every_editor_gives_the_same_program_and_an_empty_log(void **state)
{
    for (size_t i = 0; i < COUNT_OF(saved_forms); i++) {
        cl_program program = build_program(*state, saved_forms[i], NULL);
        assert_int_equal(answer_of(*state, program), 44);
        assert_string_equal(build_log(*state, program), "");
    }
}

static void headers_may_be_saved_the_same_ways(void **state)
{
    struct fixture *fixture = *state;
    const char *path = scratch_path(fixture, "saved/body.h");

    for (size_t i = 0; i < COUNT_OF(saved_forms); i++) {
        write_text(path, saved_forms[i]);
        assert_int_equal(answer(fixture, format_text(fixture, "#include \"%s\"", path), NULL), 44);
    }
}

static void strings_may_be_whole_files_with_their_nuls(void **state)
{
    struct fixture *fixture = *state;
    const char first[] = "\xef\xbb\xbf#define A 6\n", second[] = "\xef\xbb\xbf#define B 7\n";
    const char *strings[] = {first, second, "kernel void get(global int *out)IGNORED", "{ *out = A * B; }"};
    const size_t lengths[] = {sizeof first, sizeof second, strlen(strings[2]) - strlen("IGNORED"), 0};
    cl_program program =
        own_program(fixture, clCreateProgramWithSource(fixture->context, 4, strings, lengths, NULL));

    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(answer_of(fixture, program), 42);
    assert_string_equal(build_log(fixture, program), "");
}

static void wrong_encoding_is_named_as_the_cause(void **state)
{
    assert_contains(failed_build_log(*state, "\xff\xfek\0e\0", NULL), "not valid UTF-8");
}

/* The second byte of this Shift JIS character is a backslash. */
#define BACKSLASH_COMMENT "// \x95\\"

static void comment_that_swallows_code_fails_the_build(void **state)
{
    static const char *const texts[] = {
        BACKSLASH_COMMENT "\n*out = 1;\n",
        BACKSLASH_COMMENT " \r\n/* one */ *out = 1;\r\n",
        BACKSLASH_COMMENT "\n" BACKSLASH_COMMENT "\n*out = 1;\n",
        "#define N 1 " BACKSLASH_COMMENT "\n#define M 2\n",
        "#if 0\n" BACKSLASH_COMMENT "\n#else\n*out = 1;\n#endif\n",
    };
    struct fixture *fixture = *state;
    const char *path = scratch_path(fixture, "swallows.h");

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        write_text(path, texts[i]);
        const char *bodies[] = {texts[i], format_text(fixture, "#include \"%s\"\n", path)};
        for (size_t j = 0; j < COUNT_OF(bodies); j++)
            assert_contains(
                failed_build_log(fixture, format_text(fixture, "void f(global int *out) {\n%s}", bodies[j]),
                                 "-w"),
                "GBK or Shift JIS");
    }
}

static void comment_that_swallows_nothing_by_its_encoding_builds(void **state)
{
    static const char *const texts[] = {
        BACKSLASH_COMMENT "\n\n",
        BACKSLASH_COMMENT "\r\n  // more\r\n",
        BACKSLASH_COMMENT "\n/* more */\n",
        "/* " BACKSLASH_COMMENT "\nmore */",
        "#if 0\n" BACKSLASH_COMMENT "\n*out = 1;\n#endif\n",
        "// In UTF-8 the author wrote the backslash: \xce\xb1\\\n*out = 1;\n",
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(
            answer(*state,
                   format_text(*state, "kernel void get(global int *out) {\n%s*out += 2; }", texts[i]), NULL),
            2);
}

static void definitions_may_be_spaced_and_quoted(void **state)
{
    static const char *const forms[] = {
        "-DN=42",
        "-D N=42",
        "  -D\tN=42\r\n",
        "\xef\xbb\xbf-DN=42",
        "-D N=\"40 + 2\"",
        "-D \"N=40 + 2\"",
        "-D 'N=40 + 2'",
        "-DN=40\\ +\\ 2",
        "-DN='*'",
        "-DN=sizeof(\\\"abcdef\\\")*6",
        "-D M(x)=x*2 -D N=M(21)",
        "-w -cl-strict-aliasing -cl-mad-enable -cl-no-signed-zeros -cl-denorms-are-zero -DN=42",
    };

    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_int_equal(answer(*state, source_giving(*state, "N"), forms[i]), 42);
}

static void include_folders_may_have_any_name(void **state)
{
    static const char *const names[] = {"my kernels",          "two  spaces",          "old -g -w copy",
                                        "Program Files (x86)", "r\xc3\xa9sum\xc3\xa9", "it's $HOME; `x`"};
    struct fixture *fixture = *state;
    const char *source = format_text(fixture, "#include <value.h>\n%s", source_giving(fixture, "VALUE"));

    for (int i = 0; i < (int)COUNT_OF(names); i++) {
        const char *folder = scratch_path(fixture, names[i]);
        write_text(format_text(fixture, "%s/value.h", folder),
                   format_text(fixture, "#define VALUE (%d + EXTRA)", i));
        assert_int_equal(answer(fixture, source, format_text(fixture, "-I \"%s\" -DEXTRA=10", folder)),
                         i + 10);
        assert_int_equal(answer(fixture, source, format_text(fixture, "-I\"%s\" -DEXTRA=20", folder)),
                         i + 20);
    }
}

static void bad_options_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"-cl-fast-math", "unknown option: '-cl-fast-math'"},
        {"-I my kernels", "needs double quotes"},
        {"-I \"open", "not closed"},
        {"-D", "lacks its value"},
        {"-cl-std=CL4.0", "CL4.0"},
        {"-create-library", "only for linking"},
        {"\xe2\x80\x93"
         "cl-mad-enable",
         "not an option"},
        {"-load plugin.so", "unknown option"},
    };
    struct fixture *fixture = *state;
    cl_program program = unbuilt_program(fixture, source_giving(fixture, "1"));

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_status(clBuildProgram(program, 0, NULL, cases[i][0], NULL, NULL), CL_INVALID_BUILD_OPTIONS);
        assert_contains(build_log(fixture, program), cases[i][1]);
        assert_contains(fixture->message, cases[i][1]);
    }
    assert_ok(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    assert_int_equal(answer_of(fixture, program), 1);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(every_editor_gives_the_same_program_and_an_empty_log),
        ON_CPU(headers_may_be_saved_the_same_ways), ON_CPU(strings_may_be_whole_files_with_their_nuls),
        ON_CPU(wrong_encoding_is_named_as_the_cause), ON_CPU(comment_that_swallows_code_fails_the_build),
        ON_CPU(comment_that_swallows_nothing_by_its_encoding_builds),
        ON_CPU(definitions_may_be_spaced_and_quoted), ON_CPU(include_folders_may_have_any_name),
        ON_CPU(bad_options_are_named));
}
