/* Tests that a process can fork in the middle of a compilation, and that its child can build. */
#include "support/support.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1 << 20, TIMEOUT_SECONDS = 120, FORKS = 12 };

static void build_and_run(int number)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_CPU);
    cl_mem out = make_buffer(fixture, sizeof number, NULL);
    const char *source = format_text(fixture, "kernel void store(global int *out) { *out = %d; }", number);

    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(1, 0), ARG(out));
    assert_buffer(fixture, out, &number, 1);
    fixture_close(fixture);
}

static void fork_and_build(int number)
{
    int status;
    pid_t child = fork();

    if (!child) {
        alarm(TIMEOUT_SECONDS);
        build_and_run(number);
        _exit(EXIT_SUCCESS);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* Replaces the file to which WEFT_DUMP writes a stage of the kernel with a named pipe. */
static const char *pipe_for_stage(struct fixture *fixture, const char *stage)
{
    const char *path = format_text(fixture, "%s/busy.%s.ll", getenv("WEFT_DUMP"), stage);

    assert_int_equal(unlink(path), 0);
    assert_int_equal(mkfifo(path, 0600), 0);
    return path;
}

/* Blocks a tuning compilation for good by making it dump its IR into a pipe that nobody reads, then forks.
 * The kernel's IR is larger than the pipe. */
static void fork_while_tuning_is_stuck(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    const char *source = "#define A x = x * 3 ^ n;\n#define B A A A A A A A A\n#define C B B B B B B B B\n"
                         "kernel void busy(global uint *p, uint n) { uint x = p[get_global_id(0)]; C "
                         "p[get_global_id(0)] = x; }";
    cl_kernel kernel = build_kernel(fixture, source, NULL);
    cl_mem values = make_buffer(fixture, COUNT * sizeof(cl_uint), NULL);

    alarm(TIMEOUT_SECONDS);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, 64), ARG(values), ARG(3));
    struct pollfd reader = {open(pipe_for_stage(fixture, "extracted"), O_RDONLY | O_NONBLOCK),
                            .events = POLLIN};
    assert_true(fcntl(reader.fd, F_SETPIPE_SZ, 4096) > 0);
    while (!poll(&reader, 1, 0))
        launch(fixture, kernel, RANGE(COUNT, 64));
    fork_and_build(1);
    _exit(EXIT_SUCCESS);
}

/* GCC 12's sanitizer leaves its allocator locked in the child if another thread was inside it. */
static void skip_under_address_sanitizer(void)
{
#ifdef __SANITIZE_ADDRESS__
    skip();
#endif
}

static void fork_does_not_wait_for_tuning(void **state)
{
    skip_under_address_sanitizer();
    struct fixture *fixture = *state;
    const char *folder = scratch_path(fixture, format_text(fixture, "dump-%d", (int)fixture->type));

    assert_int_equal(mkdir(folder, 0700), 0);
    assert_succeeded(run_child(fixture, fork_while_tuning_is_stuck,
                               STRINGS(format_text(fixture, "WEFT_DUMP=%s", folder), "WEFT_CACHE_SIZE=0")));
}

static atomic_bool has_forked_enough;

static void *build_until_told(void *unused)
{
    for (int number = FORKS; !has_forked_enough; number++)
        build_and_run(number);
    return unused;
}

static void fork_among_builds(cl_device_type type)
{
    (void)type;
    pthread_t builder;

    fixture_close(fixture_open(CL_DEVICE_TYPE_CPU));
    assert_int_equal(pthread_create(&builder, NULL, build_until_told, NULL), 0);
    for (int i = 0; i < FORKS; i++)
        fork_and_build(i);
    has_forked_enough = true;
    pthread_join(builder, NULL);
}

static void children_build_whatever_the_parent_was_compiling(void **state)
{
    skip_under_address_sanitizer();
    assert_succeeded(run_child(*state, fork_among_builds, NULL));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(fork_does_not_wait_for_tuning),
                     ON_CPU(children_build_whatever_the_parent_was_compiling));
}
