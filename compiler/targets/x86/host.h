/* What the JIT shares with the CPU target. */
#pragma once

/* Registers the host's back end with LLVM, once. */
void host_register_target(void);
