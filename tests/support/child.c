/* Runs a command, or a function of the test program, in a child process and collects what it writes. */
#include "support/internal.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_SECONDS = 300 * SLOWDOWN, EXIT_CANNOT_RUN = 127 };

static const char child_flag[] = "--child";

static size_t count_strings(const char *const *strings)
{
    size_t count = 0;

    while (strings && strings[count])
        count++;
    return count;
}

static bool is_overridden(const char *entry, const char *const *settings)
{
    for (size_t i = 0; settings && settings[i]; i++)
        if (strncmp(entry, settings[i], strcspn(entry, "=") + 1) == 0)
            return true;
    return false;
}

static const char **child_environment(struct fixture *fixture, const char *const *settings)
{
    size_t inherited = count_strings((const char *const *)environ), added = count_strings(settings);
    const char **entries = host_memory(fixture, (inherited + added + 1) * sizeof *entries), **end = entries;

    for (size_t i = 0; i < added; i++)
        *end++ = settings[i];
    for (size_t i = 0; i < inherited; i++)
        if (!is_overridden(environ[i], settings))
            *end++ = environ[i];
    return entries;
}

static char *collect(struct fixture *fixture, int descriptor)
{
    char *text = read_file(fixture, format_text(fixture, "/proc/self/fd/%d", descriptor), NULL);

    close(descriptor);
    return text;
}

/* Under an emulator, the system cannot start this program or another one of the build by itself. */
static const char *const *with_emulator(struct fixture *fixture, const char *const *arguments)
{
    const char *emulator = getenv("TEST_EMULATOR"), *build = built_path(fixture, "");
    char *program = emulator && *arguments[0] == '/' ? realpath(arguments[0], NULL) : NULL;
    if (program)
        fixture_own(fixture, program, free);
    if (!program || strncmp(program, build, strlen(build)) != 0)
        return arguments;

    size_t count = count_strings(arguments);
    const char **words = host_memory(fixture, (count + 2) * sizeof *words);
    memcpy((void *)(words + 1), (const void *)arguments, count * sizeof *words);
    words[0] = emulator;
    words[1] = program;
    return words;
}

struct child run_command(struct fixture *fixture, const char *const *arguments, const char *const *settings)
{
    const char **environment = child_environment(fixture, settings);
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);

    arguments = with_emulator(fixture, arguments);
    assert_true(output >= 0 && errors >= 0);
    pid_t process = fork();
    assert_true(process >= 0);
    if (process == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(errors, STDERR_FILENO);
        alarm(TIME_LIMIT_SECONDS);
        execvpe(arguments[0], (char *const *)arguments, (char *const *)environment);
        _exit(EXIT_CANNOT_RUN);
    }

    int status;
    assert_int_equal(waitpid(process, &status, 0), process);
    return (struct child){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                          collect(fixture, output), collect(fixture, errors)};
}

/* The child is this program again, loaded at another address, so `function` is passed as its offset from
 * child_dispatch. */
struct child run_child(struct fixture *fixture, void (*function)(cl_device_type type),
                       const char *const *settings)
{
    const char *distance = format_text(fixture, "%" PRIuPTR, (uintptr_t)function - (uintptr_t)child_dispatch);
    const char *type = format_text(fixture, "%" PRIu64, fixture->type);
    const char *index = format_text(fixture, "%u", chosen_device.index);

    return run_command(fixture, STRINGS("/proc/self/exe", child_flag, distance, type, index), settings);
}

void child_dispatch(int argc, char **argv)
{
    if (argc != 5 || strcmp(argv[1], child_flag) != 0)
        return;

    uintptr_t address = (uintptr_t)child_dispatch + strtoull(argv[2], NULL, 10);
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* Makes a failed assertion print its message outside a test. */
    chosen_device = (struct device_choice){strtoull(argv[3], NULL, 10), strtoul(argv[4], NULL, 10)};
    ((void (*)(cl_device_type))address)(chosen_device.type);
    exit(EXIT_SUCCESS);
}
