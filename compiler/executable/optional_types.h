/* Finds uses of double and half on a target that lacks their extensions.
 *
 * The front ends refuse most of them, but not all: Clang accepts `long double`, `_Float16` and its own
 * built-in functions of doubles, and the SPIR-V validator lets a module compute with half if it only declares
 * Float16Buffer. */
#pragma once

#include "compiler/compiler.h"

#include <llvm-c/Types.h>

/* Returns the name of an extension that the function's body needs and the target lacks, or NULL. */
const char *optional_types_missing_extension(const struct compiler_target *target, LLVMValueRef function);
