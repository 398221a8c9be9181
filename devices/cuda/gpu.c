/* Enters and leaves a GPU's CUDA context. The context is Weft's own, because the application may destroy
 * or reset the primary one, with all the memory and code in it. */
#include "devices/cuda/gpu.h"

#include "base/thread.h"

#include <sched.h>
#include <unistd.h>

enum {
    YIELD_AFTER_MICROSECONDS = 50,
    SLEEP_AFTER_MICROSECONDS = 10000,
    MAX_PAUSE_MICROSECONDS = 1000,
    PAUSE_DIVISOR = 256,
};

void gpu_pause(uint64_t since)
{
    uint64_t microseconds = (clock_now() - since) / 1000;
    if (microseconds > SLEEP_AFTER_MICROSECONDS)
        usleep(MIN(microseconds / PAUSE_DIVISOR, MAX_PAUSE_MICROSECONDS));
    else if (microseconds > YIELD_AFTER_MICROSECONDS)
        sched_yield();
}

/* The driver makes the new context current, so it needs no push. */
static cu_result create_context(struct gpu *gpu)
{
    cu_context context = NULL;
    cu_result result = cu.context_create(&context, 0, gpu->handle);
    process_renew_guard();
    if (!result)
        gpu->context = context;
    return result;
}

static cu_result push_context(struct gpu *gpu)
{
    if (gpu->context)
        return cu.context_push(gpu->context);
    mutex_lock(&gpu->context_lock);
    cu_result result = gpu->context ? cu.context_push(gpu->context) : create_context(gpu);
    mutex_unlock(&gpu->context_lock);
    return result;
}

cu_result gpu_enter(struct gpu *gpu)
{
    if (!process_enter_driver())
        return CU_DEINITIALIZED;
    cu_result result = push_context(gpu);
    if (result)
        process_leave_driver();
    return result;
}

void gpu_leave(void)
{
    cu_context context = NULL;
    cu.context_pop(&context);
    process_leave_driver();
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
