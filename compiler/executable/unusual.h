/* Tells the operations that OpenCL C and SPIR-V ordinarily make, for which every target has code, from the
 * rest. A kernel with one of the rest is compiled during the build, to see whether its target can. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* `value` is an instruction, a function or a variable. */
bool is_unusual(LLVMValueRef value);
