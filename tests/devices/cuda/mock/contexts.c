/* The mock's initialisation, exit handlers and contexts, and the application's stream captures. */
#include "mock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    DEEPEST_STACK = 16,
    CONTEXT_IS_DESTROYED = 709,
    CAPTURE_UNSUPPORTED = 900,
    TEARDOWN_MICROSECONDS = 20000
};

struct cu_context {
    atomic_bool is_destroyed;
};

static struct cu_context primary_context, created_context;
static atomic_bool has_faulted, has_shut_down, has_unloaded_assembler;

static _Thread_local cu_context stack[DEEPEST_STACK];
static _Thread_local int depth, capture_mode;
static _Thread_local bool is_exiting;

/* Tests read and write these variables. The last two model a graph that the application captures in the
 * global mode. */
atomic_int mock_assembling_threads;
atomic_bool mock_host_is_capturing, mock_capture_is_spoiled;

/* ---- Start and exit ---- */

/* Each exit handler takes a while, so that a thread which goes on calling the driver is caught. */

static void shut_down(void)
{
    is_exiting = true;
    has_shut_down = true;
    usleep(TEARDOWN_MICROSECONDS);
}

static void unload_assembler(void)
{
    is_exiting = true;
    has_unloaded_assembler = true;
    require(!mock_assembling_threads, "the assembler is in use during its exit handler");
    usleep(TEARDOWN_MICROSECONDS);
}

static cu_result driver_state(void)
{
    require(!has_shut_down || is_exiting, "a thread calls the driver after its exit handler");
    return has_shut_down ? CU_DEINITIALIZED : CU_SUCCESS;
}

cu_result cuInit(unsigned flags)
{
    atexit(shut_down);
    return setting("MOCK_GPUS", 1) ? CU_SUCCESS : CU_NO_DEVICE;
}

void assembler_begin(void)
{
    static atomic_bool is_loaded;
    if (!atomic_exchange(&is_loaded, true) || setting("MOCK_LATE_HANDLERS", 0))
        atexit(unload_assembler);
    mock_assembling_threads++;
    require(!has_unloaded_assembler, "the assembler is called after its exit handler");
}

void assembler_end(void)
{
    mock_assembling_threads--;
}

/* ---- Contexts ---- */

cu_result cuCtxPushCurrent_v2(cu_context context)
{
    CU_TRY(driver_state());
    require(depth < DEEPEST_STACK, "contexts are pushed and not popped");
    stack[depth++] = context;
    return CU_SUCCESS;
}

cu_result cuCtxPopCurrent_v2(cu_context *context)
{
    require(depth-- > 0, "there is no context to pop");
    return driver_state();
}

cu_result cuCtxCreate_v2(cu_context *context, unsigned flags, int device)
{
    *context = &created_context;
    return cuCtxPushCurrent_v2(*context);
}

cu_result cuDevicePrimaryCtxRetain(cu_context *context, int device)
{
    *context = &primary_context;
    return driver_state();
}

cu_result cuDevicePrimaryCtxReset_v2(int device)
{
    primary_context.is_destroyed = true;
    return driver_state();
}

cu_result cuThreadExchangeStreamCaptureMode(int *mode)
{
    int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return driver_state();
}

/* The real driver forbids only some calls during a capture, and does not say which, so the mock forbids
 * all. */
cu_result context_state(void)
{
    CU_TRY(driver_state());
    require(depth > 0, "a call is made without a context");
    if (stack[depth - 1]->is_destroyed)
        return CONTEXT_IS_DESTROYED;
    if (mock_host_is_capturing && capture_mode != CU_CAPTURE_RELAXED) {
        mock_capture_is_spoiled = true;
        return CAPTURE_UNSUPPORTED;
    }
    return has_faulted ? CU_ILLEGAL_ADDRESS : CU_SUCCESS;
}

void context_fault(void)
{
    has_faulted = true;
}
