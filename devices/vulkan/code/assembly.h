/* Macros for the back end's own two small shaders, which are written as arrays of SPIR-V words. They need no
 * compile thread, and no setting such as WEFT_CHECK changes them. */
#pragma once

#include "base/common.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

/* An instruction with operands, and one without. */
#define OP(name, ...)                                                                               \
    (uint32_t)(1 + COUNT_OF(((const uint32_t[]){__VA_ARGS__}))) << SpvWordCountShift | SpvOp##name, \
        __VA_ARGS__
#define BARE_OP(name) (1U << SpvWordCountShift | SpvOp##name)

/* Four characters of a string operand. */
#define WORD(text) ((uint32_t)(text)[0] | (text)[1] << 8 | (text)[2] << 16 | (text)[3] << 24)

#define ASSEMBLY_ENTRY_NAME "main"

/* The start of a SPIR-V 1.5 module whose ids are below `bound`, with the capabilities that both shaders use.
 */
#define ASSEMBLY_HEADER(bound)                                                 \
    SpvMagicNumber, 0x10500, 0, bound, 0, OP(Capability, SpvCapabilityShader), \
        OP(Capability, SpvCapabilityInt64), OP(Capability, SpvCapabilityPhysicalStorageBufferAddresses)

/* The memory model, and an entry point with one-dimensional workgroups of `threads`. `pushed` and
 * `invocation` are the variables of the push constants and of the global invocation id. */
#define ASSEMBLY_ENTRY(function, pushed, invocation, threads)                                      \
    OP(MemoryModel, SpvAddressingModelPhysicalStorageBuffer64, SpvMemoryModelGLSL450),             \
        OP(EntryPoint, SpvExecutionModelGLCompute, function, WORD(ASSEMBLY_ENTRY_NAME), 0, pushed, \
           invocation),                                                                            \
        OP(ExecutionMode, function, SpvExecutionModeLocalSize, threads, 1, 1),                     \
        OP(Decorate, invocation, SpvDecorationBuiltIn, SpvBuiltInGlobalInvocationId)
