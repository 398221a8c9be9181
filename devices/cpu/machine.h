/* What Linux says of the processors and the memory that this process may use. */
#pragma once

#include "base/os.h"
#include "devices/device.h"

#include <sched.h>

/* Sets the name, the vendor, the clock, the caches, the memory size and the compute units. */
void machine_describe(struct device_capabilities *capabilities, struct processor_set *processors);

/* Tells the processor that the thread is polling. */
static inline void machine_pause(void)
{
    __builtin_ia32_pause();
}

/* Gives the thread the floating-point state that kernels expect, and returns the one to restore. */
static inline unsigned machine_enter_default_state(void)
{
    unsigned saved = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(0x1f80);
    return saved;
}

/* The same, but denormal operands and results are zero. */
static inline unsigned machine_enter_flushing_state(void)
{
    unsigned saved = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(0x9fc0);
    return saved;
}

static inline void machine_restore_state(unsigned saved)
{
    __builtin_ia32_ldmxcsr(saved);
}
