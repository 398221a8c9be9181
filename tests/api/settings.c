/* Tests the WEFT_* variables: how and when their values are read, and which of them the cache depends on. */
#include "support/answers.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int reads_by_other_threads;

static char *look_up(const char *name)
{
    size_t length = strlen(name);

    if (syscall(SYS_gettid) != getpid()) {
        fprintf(stderr, "another thread read %s\n", name);
        reads_by_other_threads++;
    }
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

/* getenv and secure_getenv replace the C library's for the whole process, to see which threads call them. */
char *getenv(const char *name)
{
    return look_up(name);
}

char *secure_getenv(const char *name)
{
    return look_up(name);
}

static void print_driver_version(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    char version[128];

    assert_ok(clGetDeviceInfo(fixture->device, CL_DRIVER_VERSION, sizeof version, version, NULL));
    puts(version);
    fixture_close(fixture);
}

static bool turns_checks_on(struct fixture *fixture, const char *setting)
{
    struct child child = run_child(fixture, print_driver_version, STRINGS(setting));

    assert_succeeded(child);
    return strstr(child.output, "checked");
}

static void only_the_listed_values_turn_checks_on(void **state)
{
    assert_true(turns_checks_on(*state, "WEFT_CHECK=1"));
    assert_true(turns_checks_on(*state, "WEFT_CHECK=On"));
    assert_true(turns_checks_on(*state, "WEFT_CHECK=bounds"));
    assert_false(turns_checks_on(*state, "WEFT_CHECK=0"));
    assert_false(turns_checks_on(*state, "WEFT_CHECK=off"));
    assert_false(turns_checks_on(*state, "WEFT_CHECK=none"));
}

static void wrong_values_are_named_in_the_log(void **state)
{
    const char *const *wrong = STRINGS("WEFT_CHECK=none", "WEFT_CPU_WIDTH=3", "WEFT_CPU_THREADS=-1");
    const char *errors =
        run_child(*state, print_driver_version, STRINGS("WEFT_LOG=error", wrong[0], wrong[1], wrong[2]))
            .errors;

    assert_contains(errors, "WEFT_CHECK=none is ignored: expected 0, 1 or bounds");
    assert_contains(errors, "WEFT_CPU_WIDTH=3 is ignored: expected a power of two from 1 to 64");
    assert_contains(errors, "WEFT_CPU_THREADS=-1 is ignored: expected a number from 1 to 1024");
    assert_string_equal(run_child(*state, print_driver_version, STRINGS("WEFT_LOG=off", wrong[0])).errors,
                        "");
    assert_contains(run_child(*state, print_driver_version, STRINGS("WEFT_LOG=loud")).errors,
                    "WEFT_LOG=loud is ignored: expected error, info or debug");
}

static void run_a_program(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);

    assert_int_equal(answer(fixture, source_giving(fixture, "42"), NULL), 42);
    fixture_close(fixture);
}

static bool compiles_with(struct fixture *fixture, const char *setting)
{
    struct child child = run_child(fixture, run_a_program, STRINGS("WEFT_LOG=debug", setting));

    assert_succeeded(child);
    return strstr(child.errors, "ran the front end") || strstr(child.errors, "generated code");
}

static void only_settings_that_change_code_miss_the_cache(void **state)
{
    assert_true(compiles_with(*state, "WEFT_TUNE=1"));
    assert_false(compiles_with(*state, "WEFT_TUNE=0"));
    assert_false(compiles_with(*state, "WEFT_CPU_MEMORY=512"));
    assert_false(compiles_with(*state, "WEFT_CHECK=0"));
    assert_false(compiles_with(*state, "WEFT_HOME_OF_SOME_SCRIPT=/opt"));
    assert_true(compiles_with(*state, "WEFT_CHECK=bounds"));
    assert_true(compiles_with(*state, "WEFT_DEBUG=1"));
}

static void build_after_changing_the_environment(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    const char *folder = scratch_path(fixture, "dumps");

    write_file(format_text(fixture, "%s/empty", folder), "", 0);
    write_file(format_text(fixture, "%s/seven.h", folder), "#define SEVEN 7\n", 16);
    setenv("WEFT_DUMP", folder, 1);
    setenv("XDG_CACHE_HOME", folder, 1);
    assert_int_equal(answer(fixture,
                            format_text(fixture, "#include <seven.h>\n%s", source_giving(fixture, "SEVEN")),
                            format_text(fixture, "-I %s", folder)),
                     7);
    assert_int_equal(unlink(format_text(fixture, "%s/empty", folder)), 0);
    assert_int_equal(unlink(format_text(fixture, "%s/seven.h", folder)), 0);
    assert_int_equal(rmdir(folder), 0);
    assert_int_equal(reads_by_other_threads, 0);
    fixture_close(fixture);
}

static void the_environment_is_read_once_by_the_application_thread(void **state)
{
    assert_succeeded(run_child(*state, build_after_changing_the_environment, NULL));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(only_the_listed_values_turn_checks_on),
                     ON_CPU(wrong_values_are_named_in_the_log),
                     ON_CPU(only_settings_that_change_code_miss_the_cache),
                     ON_CPU(the_environment_is_read_once_by_the_application_thread));
}
