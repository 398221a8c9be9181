/* Finds the pointer parameters through which memory may be written. */
#pragma once

#include "base/map.h"

#include <llvm-c/Types.h>

/* The answers so far, for one module. It starts zeroed except for the map's arena. */
struct written_pointers {
    struct map verdicts;
};

/* Returns false only if no pointer that derives from `parameter` is ever written through or kept. The module
 * must have no recursion. */
bool pointer_may_be_written(struct written_pointers *known, LLVMValueRef parameter);
