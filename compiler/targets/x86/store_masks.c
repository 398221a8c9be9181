/* Hides constant masks of stores from the x86 back end. Where it has merged a truncation into a masked store
 * and then finds one lane set, LLVM 22 stores that lane untruncated, over its neighbours.
 *
 *     masked.store(%bytes, %p, <1, 0, 0, 0>)    =>    masked.store(%bytes, %p, bitcast (asm "" (i64 1))) */
#include "compiler/simd/simd.h"

#include <string.h>

static LLVMValueRef hidden(struct simd *simd, LLVMValueRef mask)
{
    static const char constraints[] = "=r,0";
    LLVMBuilderRef builder = simd->builder;
    LLVMTypeRef type = LLVMFunctionType(simd->i64, &simd->i64, 1, false);
    LLVMTypeRef bits_type = LLVMIntTypeInContext(simd->context, type_length(LLVMTypeOf(mask)));
    uint64_t bits = 0;
    for (unsigned lane = 0; lane < type_length(LLVMTypeOf(mask)); lane++)
        bits |= (uint64_t)(LLVMGetAggregateElement(mask, lane) == LLVMConstAllOnes(simd->i1)) << lane;

    LLVMValueRef copy = LLVMGetInlineAsm(type, "", 0, constraints, strlen(constraints), false, false,
                                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef number =
        LLVMBuildCall2(builder, type, copy, (LLVMValueRef[]){simd_i64(simd, (int64_t)bits)}, 1, "");
    return LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, number, bits_type, ""), LLVMTypeOf(mask), "");
}

static void hide_in(struct simd *simd, LLVMValueRef function)
{
    enum { VALUE, POINTER, MASK };
    struct map masks = {.arena = simd->arena};
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (store, block) {
            if (!ir_callee(store) || !ir_name_starts(ir_callee(store), "llvm.masked.store."))
                continue;
            LLVMValueRef mask = LLVMGetOperand(store, MASK);
            LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(store, VALUE));
            if (!LLVMIsConstant(mask) || type_length(type) > 64 ||
                LLVMSizeOfTypeInBits(simd->data, type_element(type)) == 64)
                continue;
            if (!map_get(&masks, mask)) {
                LLVMPositionBuilderBefore(simd->builder,
                                          LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
                map_put(&masks, mask, hidden(simd, mask));
            }
            LLVMSetOperand(store, MASK, map_get(&masks, mask));
        }
    }
}

void simd_hide_store_masks(struct simd *simd)
{
    FOR_EACH_FUNCTION (function, simd->job->ir)
        if (simd->machine.has_mask_registers)
            hide_in(simd, function);
}
