/* Classifies operations as ordinary or unusual. OpenCL C and SPIR-V normally produce only ordinary ones, for
 * which every target has code. A kernel with an unusual one is compiled to machine code during the build, so
 * that a failure appears in the build log and not at its first launch. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* Whether an instruction, a function or a variable is unusual. */
bool is_unusual(LLVMValueRef value);
