/* The functions that generated code may call. It reaches nothing else in the host process. */
#pragma once

#include "compiler/compiler.h"

#include <llvm-c/Orc.h>

/* Defines those functions in `library`, and the functions of `more`, which is NULL or a list of at most 64
 * that ends with a NULL name. */
LLVMErrorRef library_calls_define(LLVMOrcExecutionSessionRef session, LLVMOrcJITDylibRef library,
                                  const struct host_function *more);
