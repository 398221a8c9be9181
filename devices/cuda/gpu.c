/* Enters and leaves a GPU's CUDA context. The context is Weft's own, because the application may destroy
 * or reset the primary one, with all the memory and code in it. */
#include "devices/cuda/gpu.h"

/* The application's capture mode, which is saved while the thread is inside gpu_enter. */
static _Thread_local struct {
    int depth, mode;
} host_capture;

/* While any thread captures a graph in the global mode, a call such as an allocation fails and spoils that
 * capture, unless the calling thread is in the relaxed mode. */
static bool enter_driver(void)
{
    if (!process_enter_driver())
        return false;
    if (!host_capture.depth++) {
        host_capture.mode = CU_CAPTURE_RELAXED;
        cu.exchange_capture_mode(&host_capture.mode);
    }
    return true;
}

static void leave_driver(void)
{
    if (!--host_capture.depth)
        cu.exchange_capture_mode(&host_capture.mode);
    process_leave_driver();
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
    if (!enter_driver())
        return CU_DEINITIALIZED;
    cu_result result = push_context(gpu);
    if (result)
        leave_driver();
    return result;
}

void gpu_leave(void)
{
    cu_context context = NULL;
    cu.context_pop(&context);
    leave_driver();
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
