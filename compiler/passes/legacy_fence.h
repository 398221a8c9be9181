/* Marks the fences of OpenCL C 1.x. They have the scope of the device, but the specification promises only
 * that of the group, so they need not order anything for other launches. */
#pragma once

#include "compiler/ir/ir.h"

#define LEGACY_FENCE_METADATA "weft.legacy_fence"

static inline bool is_legacy_fence(LLVMValueRef instruction)
{
    return LLVMIsAFenceInst(instruction) &&
           LLVMGetMetadata(instruction, ir_metadata_kind(instruction, LEGACY_FENCE_METADATA));
}
