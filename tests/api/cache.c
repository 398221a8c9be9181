/* Tests that the disk cache is used, that it notices changed inputs, and that no fault in it changes a
 * result. */
#include "support/answers.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROGRAM_COUNT = 4 };

static void run_programs(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);

    for (int i = 0; i < PROGRAM_COUNT; i++)
        assert_int_equal(answer(fixture, source_giving(fixture, "N * 3"), format_text(fixture, "-DN=%d", i)),
                         i * 3);
    fixture_close(fixture);
}

static char *cache_setting(struct fixture *fixture, const char *name)
{
    return format_text(fixture, "XDG_CACHE_HOME=%s", scratch_path(fixture, name));
}

/* Runs the programs in a new process, and returns whether it had to compile anything. */
static bool compiles(struct fixture *fixture, const char *cache)
{
    struct child child =
        run_child(fixture, run_programs, STRINGS(cache_setting(fixture, cache), "WEFT_LOG=debug"));

    assert_succeeded(child);
    return strstr(child.errors, "ran the front end") || strstr(child.errors, "generated code");
}

static void free_list(void *list)
{
    globfree(list);
}

static glob_t *entries_of(struct fixture *fixture, const char *cache)
{
    glob_t *list = host_memory(fixture, sizeof *list);

    assert_int_equal(glob(format_text(fixture, "%s/weft/*", scratch_path(fixture, cache)), 0, NULL, list), 0);
    fixture_own(fixture, list, free_list);
    return list;
}

static void second_process_compiles_nothing(void **state)
{
    assert_true(compiles(*state, "twice"));
    assert_false(compiles(*state, "twice"));
}

static void warnings_come_back_from_the_cache(void **state)
{
    for (int i = 0; i < 2; i++)
        assert_contains(build_log(*state, build_program(*state, "#warning mind the gap", NULL)),
                        "mind the gap");
}

static void changed_and_shadowed_headers_are_noticed(void **state)
{
    struct fixture *fixture = *state;
    const char *source = format_text(fixture, "#include \"outer.h\"\n%s", source_giving(fixture, "VALUE"));
    const char *options = format_text(fixture, "-I \"%s\" -I \"%s\"", scratch_path(fixture, "first"),
                                      scratch_path(fixture, "second"));
    const char *places[] = {"second/inner.h", "second/inner.h", "first/inner.h"};

    write_text(scratch_path(fixture, "second/outer.h"), "#include <inner.h>");
    for (int i = 0; i < (int)COUNT_OF(places); i++) {
        const char *path = scratch_path(fixture, places[i]);
        write_text(path, format_text(fixture, "#define VALUE %d", i + 1));
        assert_int_equal(utimensat(0, path, (struct timespec[]){{1000, 0}, {1000, 0}}, 0), 0);
        assert_int_equal(answer(fixture, source, options), i + 1);
    }
}

static void damaged_entries_are_made_again(void **state)
{
    struct fixture *fixture = *state;

    compiles(fixture, "damaged");
    glob_t *entries = entries_of(fixture, "damaged");
    for (size_t i = 0; i < entries->gl_pathc; i++) {
        size_t size;
        /* Every third gets its neighbour's bytes, which are sound but for another key. */
        char *bytes = read_file(fixture, entries->gl_pathv[i % 3 ? i : (i + 1) % entries->gl_pathc], &size);
        if (i % 3 == 1)
            bytes[size / 2] ^= 1;
        write_file(entries->gl_pathv[i], bytes, i % 3 == 2 ? size / 2 : size);
    }
    assert_true(compiles(fixture, "damaged"));
    assert_false(compiles(fixture, "damaged"));
}

static void entries_are_private_and_others_are_not_trusted(void **state)
{
    struct fixture *fixture = *state;
    struct stat status;

    compiles(fixture, "private");
    assert_int_equal(stat(scratch_path(fixture, "private/weft"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    glob_t *entries = entries_of(fixture, "private");
    for (size_t i = 0; i < entries->gl_pathc; i++) {
        assert_int_equal(stat(entries->gl_pathv[i], &status), 0);
        assert_int_equal(status.st_mode & 0777, 0600);
        assert_int_equal(chmod(entries->gl_pathv[i], 0666), 0);
    }
    assert_true(compiles(fixture, "private"));
}

static void no_cache_folder_is_needed(void **state)
{
    struct fixture *fixture = *state;

    write_text(scratch_path(fixture, "file"), "not a folder");
    assert_true(compiles(fixture, "file/below"));
    struct child child = run_child(fixture, run_programs, STRINGS("XDG_CACHE_HOME=", "HOME="));
    assert_succeeded(child);
    assert_string_equal(child.errors, "");
}

static void fill_the_cache(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);

    for (int i = 0; i < 40; i++)
        build_program(fixture,
                      format_text(fixture, "constant char t[] = \"%0100000d\"; %s", i,
                                  source_giving(fixture, "t[*out]")),
                      NULL);
    fixture_close(fixture);
}

/* These builds fail, so they write nothing but the copies of their sources. */
static void fill_the_cache_with_sources(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);

    for (int i = 0; i < 40; i++)
        failed_build_log(fixture, format_text(fixture, "/* %0100000d */\n#error", i), "-g");
    fixture_close(fixture);
}

static void assert_bounded(struct fixture *fixture, void (*fill)(cl_device_type type), const char *cache)
{
    const char *notes = scratch_path(fixture, format_text(fixture, "%s/weft/notes.txt", cache));
    struct stat status;
    off_t total = 0;

    write_text(notes, "not Weft's");
    assert_succeeded(run_child(fixture, fill, STRINGS(cache_setting(fixture, cache), "WEFT_CACHE_SIZE=1")));
    glob_t *entries = entries_of(fixture, cache);
    for (size_t i = 0; i < entries->gl_pathc; i++)
        total += stat(entries->gl_pathv[i], &status) ? 0 : status.st_size;
    assert_in_range(total, 1 << 18, 1 << 20);
    assert_int_equal(access(notes, F_OK), 0);
}

static void size_stays_bounded(void **state)
{
    assert_bounded(*state, fill_the_cache, "small");
}

static void sources_for_debuggers_obey_the_bound(void **state)
{
    struct fixture *fixture = *state;

    assert_bounded(fixture, fill_the_cache_with_sources, "sources");
    assert_succeeded(run_child(fixture, fill_the_cache_with_sources,
                               STRINGS(cache_setting(fixture, "off"), "WEFT_CACHE_SIZE=0")));
    assert_int_not_equal(access(scratch_path(fixture, "off/weft"), F_OK), 0);
}

/* ---- Many processes, and faults in their writes ---- */

enum fault { FAULT_NONE, FAULT_KILLED, FAULT_DISK_FULL, FAULT_FILE_SIZE_LIMIT, FAULT_COUNT };

static enum fault fault;

/* Replaces the C library's write for the whole process, Weft included, to inject the chosen fault halfway
 * through a cache entry. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int file, const void *data, size_t size)
{
    static bool is_full;
    struct stat status;
    bool is_entry = file > STDERR_FILENO && !fstat(file, &status) && S_ISREG(status.st_mode);

    if (!is_entry || (fault != FAULT_KILLED && fault != FAULT_DISK_FULL))
        return syscall(SYS_write, file, data, size);
    if (is_full) {
        errno = ENOSPC;
        return -1;
    }
    ssize_t count = syscall(SYS_write, file, data, size / 2);
    if (fault == FAULT_KILLED)
        raise(SIGKILL);
    is_full = true;
    return count;
}

static pid_t start_process(cl_device_type type, int number)
{
    pid_t process = fork();

    assert_true(process >= 0);
    if (process)
        return process;
    fault = number % FAULT_COUNT;
    if (fault == FAULT_FILE_SIZE_LIMIT)
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}), 0);
    run_programs(type);
    /* Each process also builds a unique program, so that it always has an entry to write. */
    struct fixture *fixture = fixture_open(type);
    assert_int_equal(answer(fixture, source_giving(fixture, format_text(fixture, "%d", number)), NULL),
                     number);
    fixture_close(fixture);
    _exit(EXIT_SUCCESS);
}

static void run_many_processes(cl_device_type type)
{
    pid_t processes[32];

    for (int i = 0; i < (int)COUNT_OF(processes); i++)
        processes[i] = start_process(type, i);
    for (int i = 0; i < (int)COUNT_OF(processes); i++) {
        int status;
        assert_int_equal(waitpid(processes[i], &status, 0), processes[i]);
        assert_int_equal(status, i % FAULT_COUNT == FAULT_KILLED ? SIGKILL : 0);
    }
}

static void processes_share_a_cold_cache_while_writers_fail(void **state)
{
    assert_succeeded(run_child(*state, run_many_processes, STRINGS(cache_setting(*state, "shared"))));
    assert_false(compiles(*state, "shared"));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(second_process_compiles_nothing),
        ON_CPU(warnings_come_back_from_the_cache), ON_CPU(changed_and_shadowed_headers_are_noticed),
        ON_EACH_DEVICE(damaged_entries_are_made_again),
        ON_CPU(entries_are_private_and_others_are_not_trusted), ON_CPU(no_cache_folder_is_needed),
        ON_CPU(size_stays_bounded), ON_CPU(sources_for_debuggers_obey_the_bound),
        ON_CPU(processes_share_a_cold_cache_while_writers_fail));
}
