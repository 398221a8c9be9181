/* Runs the user's program on Weft, for `weft run` and for the subcommands that report afterwards. */
#include "cli/program.h"

#include "base/settings.h"
#include "cli/driver.h"
#include "cli/output.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The ocl-icd loader takes a library in OCL_ICD_VENDORS. The Khronos loader finds no folder there, and takes
 * a library from OCL_ICD_FILENAMES: see khronos_entry/entry.c. */
static void choose_weft(const struct request *request)
{
    const char *device = request->device ? request->device : request->as_gpu ? "cpu" : NULL;
    const char *folder = dirname(arena_print(&lasting, "%s", driver_path()));

    setenv("OCL_ICD_VENDORS", driver_path(), true);
    setenv("OCL_ICD_FILENAMES", arena_print(&lasting, "%s/libweft_khronos.so", folder), true);
    if (device)
        setenv("WEFT_DEVICES", device, true);
    if (request->as_gpu)
        setenv("WEFT_AS_GPU", "1", true);
}

static _Noreturn void fail_to_start(const char *program, int error)
{
    output_fail(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s", program,
                strerror(error));
}

int command_run(const struct request *request)
{
    choose_weft(request);
    execvp(request->operands[0], request->operands);
    fail_to_start(request->operands[0], errno);
}

/* Waits with the signals that end a program blocked, so that the report still follows. A terminal sends its
 * signals to the program too; those from other processes are passed on. */
static int wait_for(pid_t child, const sigset_t *blocked)
{
    int status = 0;

    while (!waitpid(child, &status, WNOHANG)) {
        siginfo_t signal;
        if (sigwaitinfo(blocked, &signal) > 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
            kill(child, signal.si_signo);
    }
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    output_note("the program was ended by a signal: %s", strsignal(WTERMSIG(status)));
    return EXIT_SIGNAL_BASE + WTERMSIG(status);
}

/* Runs the program to its end. Returns 0, or the error number if it cannot be started. */
static int run_and_wait(const struct request *request, int *status)
{
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t blocked, before;
    pid_t child = 0;

    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&blocked, signals[i]);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    if (request->json || request->emit)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    int error = posix_spawnp(&child, request->operands[0], &actions, &attributes, request->operands, environ);
    if (!error)
        *status = wait_for(child, &blocked);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* The temporary folder of the records, or NULL. */
static const char *records_folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void program_remove_records(void)
{
    if (records_folder)
        nftw(records_folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    records_folder = NULL;
}

struct outcome program_watch(const struct request *request, const char *path_setting)
{
    /* The program may change its working folder, so the path has to be absolute. */
    const char *parent = environment_text("TMPDIR");
    char *folder = arena_print(&lasting, "%s/weft-XXXXXX", parent && *parent == '/' ? parent : P_tmpdir);
    struct outcome outcome = {0};

    choose_weft(request);
    if (!mkdtemp(folder))
        output_fail(EXIT_FAULT, "cannot make the folder %s: %s", folder, strerror(errno));
    records_folder = folder;
    (void)atexit(program_remove_records);
    outcome.path = arena_print(&lasting, "%s/records", folder);
    setenv(path_setting, outcome.path, true);

    int error = run_and_wait(request, &outcome.status);
    outcome.records = fopen(outcome.path, "re");
    if (error)
        fail_to_start(request->operands[0], error);
    return outcome;
}
