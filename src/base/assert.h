/* Assertions of Weft's own invariants. They are checked only under WEFT_VERIFY=1, which the tests set, so the
 * library that is tested is the one that users get. Otherwise each costs one load and one branch. */
#pragma once

#include "base/common.h"

/* This is set when the settings are read, before any object or thread exists, and never changes
 * afterwards. */
extern bool assertions_are_on;

/* Prints the condition and its place, and aborts the process. */
_Noreturn void assertion_failed(const char *condition, const char *file, int line);

/* Aborts if assertions are on and the condition is false. The condition must have no side effect. */
#define WEFT_ASSERT(condition)                                   \
    (__builtin_expect(assertions_are_on, false) && !(condition)  \
         ? assertion_failed(#condition, __FILE_NAME__, __LINE__) \
         : (void)0)
