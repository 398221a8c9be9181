/* Both ends of the protocol between the benchmark and a worker process. The parent never calls OpenCL, so a
 * plain fork is enough, and a pointer to a row is valid in both processes. */
#include "worker.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { REPLY_TIME_LIMIT_MS = 120000, MIN_WARM_RUNS = 4 };

struct request {
    enum request_kind kind;
    const struct row *row;
};

static int parent_socket;

void job_fail(const char *format, ...)
{
    struct reply reply = {.failed = true};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reply.text, sizeof reply.text, format, arguments);
    va_end(arguments);
    send(parent_socket, &reply, sizeof reply, 0);
    _exit(EXIT_FAILURE);
}

static double resident_bytes(void)
{
    char text[128] = "", *second_field;
    FILE *file = fopen("/proc/self/statm", "r");

    if (!file || !fgets(text, sizeof text, file))
        job_fail("cannot read /proc/self/statm");
    fclose(file);
    strtod(text, &second_field);
    return strtod(second_field, NULL) * getpagesize();
}

static struct reply open_target(struct target *target, cl_device_type type)
{
    cl_uint count;
    double start = seconds_now();

    CHECK(clGetPlatformIDs(1, &target->platform, &count));
    if (count > 1)
        job_fail("the ICD loader lists %u drivers, not one", count);
    if (clGetDeviceIDs(target->platform, type, 1, &target->device, NULL) != CL_SUCCESS)
        job_fail("the driver has no such device");

    struct reply reply = {.value = seconds_now() - start, .resident_bytes = resident_bytes()};
    char name[190], version[190];
    cl_int status;
    CHECK(clGetDeviceInfo(target->device, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(target->device, CL_DRIVER_VERSION, sizeof version, version, NULL));
    snprintf(reply.text, sizeof reply.text, "%s, driver %s", name, version);
    target->context = clCreateContext(NULL, 1, &target->device, NULL, NULL, &status);
    job_check(status, "clCreateContext");
    target->queue = clCreateCommandQueueWithProperties(target->context, target->device, NULL, &status);
    job_check(status, "clCreateCommandQueueWithProperties");
    return reply;
}

static void reset_job(struct job *job, const struct target *target, const struct row *row)
{
    job_release(job);
    *job = (struct job){.name = row->name, .target = target, .run = job_enqueue_kernel, .operations = 1};
}

static void load(struct job *job, const struct target *target, const struct row *row)
{
    reset_job(job, target, row);
    job->defers_kernel = true;
    row->prepare(job);
    if (job->program)
        job_fail("the row builds its kernel before the clock starts");
    job_poison_output(job);
}

static struct reply prepare(struct job *job, const struct target *target, const struct row *row)
{
    reset_job(job, target, row);
    row->prepare(job);

    struct reply reply = {.value = job->build_seconds + job_verify(job), .work = job->work};
    snprintf(reply.text, sizeof reply.text, "%s", job->note ? job->note : "");
    return reply;
}

/* Gives a driver the time to tune itself, and returns how many runs take `seconds`. */
static int warm_up(struct job *job, double seconds)
{
    /* The time is fixed, because samples are much shorter than a compilation. */
    double warm_seconds = job->target->scale == SCALE_SMALL ? 0 : 0.5;
    double start = seconds_now(), fastest = INFINITY;

    for (int runs = 0, batch = 1; runs < MIN_WARM_RUNS || seconds_now() < start + warm_seconds;) {
        double taken = job_time(job, batch);
        fastest = fmin(fastest, taken / batch);
        runs += batch;
        batch *= taken < seconds / 2 ? 2 : 1;
    }
    return (int)fmax(1, seconds / fastest);
}

static double idle_share(void)
{
    const useconds_t settling = 100000, watching = 200000;

    usleep(settling);
    clock_t start = clock();
    usleep(watching);
    return (double)(clock() - start) / CLOCKS_PER_SEC / (1e-6 * watching);
}

static void set_environment(const struct worker *worker)
{
    char vendors[PATH_MAX];

    snprintf(vendors, sizeof vendors, "%s/", worker->driver->vendors); /* CUDA's loader needs the slash. */
    setenv("OCL_ICD_VENDORS", vendors, 1);
    unsetenv("OCL_ICD_FILENAMES");
    setenv("XDG_CACHE_HOME", worker->cache_folder, 1);
    setenv("CUDA_CACHE_PATH", worker->cache_folder, 1);
    for (char *rest = worker->driver->settings; rest;)
        putenv(strsep(&rest, ","));
}

static _Noreturn void serve(const struct worker *worker)
{
    struct target target = {.scale = worker->scale};
    struct job job = {0};
    struct request request;
    int repeats = 1;

    set_environment(worker);
    struct reply opened = open_target(&target, worker->device_type);
    while (recv(parent_socket, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        struct reply reply = {0};
        switch (request.kind) {
        case REQUEST_OPEN:    reply = opened; break;
        case REQUEST_PREPARE: reply = prepare(&job, &target, request.row); break;
        case REQUEST_WARM:    repeats = warm_up(&job, worker->sample_seconds); break;
        case REQUEST_SAMPLE:
            /* If the job is short, an untimed run first wakes the driver's threads. */
            job_time(&job, repeats > 1 ? 1 : 0);
            reply.value = job_time(&job, repeats) / repeats / job.operations;
            break;
        case REQUEST_VERIFY: job_verify(&job); break;
        case REQUEST_IDLE:   reply.value = idle_share(); break;
        case REQUEST_LOAD:   load(&job, &target, request.row); break;
        case REQUEST_LAUNCH: reply.times = time_launches(&job, worker->plan); break;
        case REQUEST_CHECK:  job_check_output(&job); break;
        }
        send(parent_socket, &reply, sizeof reply, 0);
    }
    job_release(&job);
    clReleaseCommandQueue(target.queue);
    clReleaseContext(target.context);
    exit(EXIT_SUCCESS);
}

static void start(struct worker *worker)
{
    int sockets[2];

    fflush(NULL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 || (worker->process = fork()) < 0) {
        perror("bench: cannot start a worker");
        exit(EXIT_FAILURE);
    }
    if (worker->process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(sockets[0]);
        parent_socket = sockets[1];
        serve(worker);
    }
    close(sockets[1]);
    worker->socket = sockets[0];
}

void worker_send(struct worker *worker, enum request_kind kind, const struct row *row)
{
    struct request request = {kind, row};

    if (!worker->process)
        start(worker);
    send(worker->socket, &request, sizeof request, MSG_NOSIGNAL);
}

static bool wait_for_socket(const struct worker *worker)
{
    return poll(&(struct pollfd){.fd = worker->socket, .events = POLLIN}, 1, REPLY_TIME_LIMIT_MS) == 1;
}

static int reap(struct worker *worker)
{
    int status;

    kill(worker->process, SIGKILL);
    waitpid(worker->process, &status, 0);
    close(worker->socket);
    worker->process = 0;
    return status;
}

static struct reply describe_failure(bool in_time, int status)
{
    struct reply reply = {.failed = true};

    snprintf(reply.text, sizeof reply.text, "%s",
             !in_time              ? "timed out"
             : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                   : "the driver ended the process");
    return reply;
}

struct reply worker_receive(struct worker *worker)
{
    struct reply reply;
    bool in_time = wait_for_socket(worker);

    if (in_time && recv(worker->socket, &reply, sizeof reply, MSG_WAITALL) == sizeof reply) {
        if (reply.failed)
            reap(worker);
        return reply;
    }
    return describe_failure(in_time, reap(worker));
}

struct reply worker_ask(struct worker *worker, enum request_kind kind, const struct row *row)
{
    worker_send(worker, kind, row);
    return worker_receive(worker);
}

void worker_request_exit(struct worker *worker)
{
    if (worker->process)
        shutdown(worker->socket, SHUT_WR);
}

struct reply worker_stop(struct worker *worker)
{
    if (!worker->process)
        return (struct reply){0};
    worker_request_exit(worker);
    bool in_time = wait_for_socket(worker); /* The socket closes when the process ends. */
    int status = reap(worker);
    return status == 0 ? (struct reply){0} : describe_failure(in_time, status);
}
