/* Lets the process fork while LLVM is at work on other threads. */
#pragma once

#include "base/common.h"

/* Counts the locks that one thread holds between fork_guard_begin and fork_guard_end. */
struct fork_guard {
    unsigned lock_count;
};

/* Until the guard ends, a fork waits whenever this thread holds a lock. Fails if memory runs out. */
bool fork_guard_begin(struct fork_guard *guard);
void fork_guard_end(struct fork_guard *guard);
