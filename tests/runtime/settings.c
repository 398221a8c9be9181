/* The WEFT_* variables: how their values are read, when, and which of them the cache depends on. */
#include "programs/answers.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_int reads_by_other_threads;

static char *look_up(const char *name)
{
    size_t length = strlen(name);

    if (gettid() != getpid()) {
        fprintf(stderr, "another thread read %s\n", name);
        reads_by_other_threads++;
    }
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

/* These two replace the C library's for the whole process. */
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
    struct rig *rig = rig_open(type);
    char version[128];

    assert_ok(clGetDeviceInfo(rig->device, CL_DRIVER_VERSION, sizeof version, version, NULL));
    puts(version);
    rig_close(rig);
}

static bool turns_checks_on(struct rig *rig, const char *setting)
{
    struct child child = run_child(rig, print_driver_version, STRINGS(setting));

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
    struct rig *rig = rig_open(type);

    assert_int_equal(answer(rig, source_giving(rig, "42"), NULL), 42);
    rig_close(rig);
}

static bool compiles_with(struct rig *rig, const char *setting)
{
    struct child child = run_child(rig, run_a_program, STRINGS("WEFT_LOG=debug", setting));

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
    struct rig *rig = rig_open(type);
    const char *folder = scratch_path(rig, "dumps");

    write_file(format_text(rig, "%s/empty", folder), "", 0);
    write_file(format_text(rig, "%s/seven.h", folder), "#define SEVEN 7\n", 16);
    setenv("WEFT_DUMP", folder, 1);
    setenv("XDG_CACHE_HOME", folder, 1);
    assert_int_equal(answer(rig, format_text(rig, "#include <seven.h>\n%s", source_giving(rig, "SEVEN")),
                            format_text(rig, "-I %s", folder)),
                     7);
    assert_int_equal(unlink(format_text(rig, "%s/empty", folder)), 0);
    assert_int_equal(unlink(format_text(rig, "%s/seven.h", folder)), 0);
    assert_int_equal(rmdir(folder), 0);
    assert_int_equal(reads_by_other_threads, 0);
    rig_close(rig);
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
