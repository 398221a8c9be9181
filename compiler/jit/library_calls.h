/* The functions that generated code may call. It reaches nothing else in the host process. */
#pragma once

#include <llvm-c/Orc.h>

LLVMErrorRef library_calls_define(LLVMOrcExecutionSessionRef session, LLVMOrcJITDylibRef library);
