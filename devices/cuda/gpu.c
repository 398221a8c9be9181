/* The way into a GPU's CUDA context, which closes when the process forks or exits. */
#include "devices/cuda/gpu.h"

#include "base/thread.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_PATIENCE_MILLISECONDS = 2000,
    EAGER_MICROSECONDS = 50,
    SPIN_MICROSECONDS = 10000,
    LONGEST_PAUSE_MICROSECONDS = 1000,
    PAUSE_DIVISOR = 256,
};

static bool is_forked;
static atomic_bool is_exiting;
static pthread_t exiting_thread;
static atomic_int threads_inside;

static void after_fork(void)
{
    is_forked = true;
}

/* The driver takes itself apart after this, which it cannot do under a thread that is calling it. */
static void before_exit(void)
{
    exiting_thread = pthread_self();
    is_exiting = true;
    for (int i = 0; i < EXIT_PATIENCE_MILLISECONDS && threads_inside && !is_forked; i++)
        usleep(1000);
}

void gpu_guard_process(void)
{
    pthread_atfork(NULL, NULL, after_fork);
    atexit(before_exit);
}

bool gpu_is_forked(void)
{
    return is_forked;
}

bool gpu_is_exiting(void)
{
    return is_exiting;
}

bool gpu_is_closing(void)
{
    return is_exiting && !pthread_equal(pthread_self(), exiting_thread);
}

void gpu_pause(uint64_t since)
{
    uint64_t microseconds = (clock_now() - since) / 1000;
    if (microseconds > SPIN_MICROSECONDS)
        usleep(MIN(microseconds / PAUSE_DIVISOR, LONGEST_PAUSE_MICROSECONDS));
    else if (microseconds > EAGER_MICROSECONDS)
        sched_yield();
}

static cu_result push_context(struct gpu *gpu)
{
    if (is_forked || gpu_is_closing())
        return CU_DEINITIALIZED;
    cu_context context = gpu->context;
    if (!context) {
        CU_TRY(cu.context_retain(&context, gpu->handle));
        gpu->context = context;
    }
    return cu.context_push(context);
}

cu_result gpu_enter(struct gpu *gpu)
{
    threads_inside++;
    cu_result result = push_context(gpu);
    if (result)
        threads_inside--;
    return result;
}

void gpu_leave(void)
{
    cu_context context = NULL;
    cu.context_pop(&context);
    threads_inside--;
}

enum device_status gpu_status(cu_result result)
{
    switch (result) {
    case CU_SUCCESS:                 return DEVICE_OK;
    case CU_NO_HOST_MEMORY:          return DEVICE_NO_HOST_MEMORY;
    case CU_OUT_OF_MEMORY:           return DEVICE_NO_MEMORY;
    case CU_INVALID_VALUE:
    case CU_INVALID_PTX:
    case CU_LAUNCH_OUT_OF_RESOURCES: return DEVICE_NO_RESOURCES;
    default:                         return DEVICE_FAULT;
    }
}
