/* Switches stacks, and stays on the calling thread. Another thread would not do: drivers open libraries, and
 * the caller may hold the dynamic linker's lock, as the constructor of a library does. */
#include "devices/vulkan/driver_stack.h"

#include "base/os.h"

#include <fenv.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_SIZE = 32 << 20, GUARD_SIZE = 64 << 10 };

struct call {
    VkResult (*run)(void *);
    void *argument;
    VkResult result;
};

/* makecontext cannot pass a pointer. */
static _Thread_local struct call *starting;

static void run_call(void)
{
    struct call *call = starting;
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    call->result = call->run(call->argument);
    fesetenv(&environment);
}

VkResult driver_stack_call(VkResult (*run)(void *), void *argument)
{
    struct call call = {run, argument, VK_ERROR_OUT_OF_HOST_MEMORY};
    ucontext_t caller, callee;
    void *stack = os_map(STACK_SIZE);
    if (!stack)
        return call.result;
    if (!mprotect(stack, GUARD_SIZE, PROT_NONE) && !getcontext(&callee)) {
        callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
        callee.uc_link = &caller;
        makecontext(&callee, run_call, 0);
        starting = &call;
        swapcontext(&caller, &callee);
        starting = NULL;
    }
    os_unmap(stack, STACK_SIZE);
    return call.result;
}
