/* Works around a fault in LLVM 22's x86 back end by hiding the constant masks of stores from it.
 *
 * With AVX-512 the back end merges a truncation into a masked store. If it then finds that the mask has one
 * lane set, it stores that lane untruncated, over its neighbours. A mask that comes out of an empty assembly
 * statement is not a constant to it. Elements of 64 bits cannot be the result of such a truncation.
 *
 * Expects finished IR: a later optimisation could make new constant masks.
 *
 *     masked.store(%bytes, %p, <1, 0, 0, 0>)    =>    masked.store(%bytes, %p, bitcast (asm "" (i64 1))) */
#include "compiler/simd/simd.h"
#include "compiler/targets/x86/x86.h"

#include <string.h>

/* Builds a value that equals the constant `mask`, of at most 64 lanes. */
static LLVMValueRef build_hidden_mask(LLVMBuilderRef builder, LLVMValueRef mask)
{
    static const char constraints[] = "=r,0";
    LLVMContextRef context = LLVMGetValueContext(mask);
    LLVMTypeRef i64 = LLVMInt64TypeInContext(context);
    unsigned lane_count = type_length(LLVMTypeOf(mask));
    uint64_t bits = 0;
    for (unsigned lane = 0; lane < lane_count; lane++)
        if (LLVMGetAggregateElement(mask, lane) == LLVMConstAllOnes(LLVMInt1TypeInContext(context)))
            bits |= (uint64_t)1 << lane;

    LLVMTypeRef type = LLVMFunctionType(i64, &i64, 1, false);
    LLVMValueRef copy = LLVMGetInlineAsm(type, "", 0, constraints, strlen(constraints), false, false,
                                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef number =
        LLVMBuildCall2(builder, type, copy, (LLVMValueRef[]){LLVMConstInt(i64, bits, false)}, 1, "");
    number = LLVMBuildTrunc(builder, number, LLVMIntTypeInContext(context, lane_count), "");
    return LLVMBuildBitCast(builder, number, LLVMTypeOf(mask), "");
}

static void hide_in_function(struct job *job, LLVMBuilderRef builder, LLVMValueRef function)
{
    enum { VALUE, POINTER, MASK };
    struct map hidden = {.arena = &job->arena};
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (store, block) {
            if (!ir_callee(store) || !ir_name_starts(ir_callee(store), "llvm.masked.store."))
                continue;
            LLVMValueRef mask = LLVMGetOperand(store, MASK);
            LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(store, VALUE));
            if (!LLVMIsConstant(mask) || type_length(type) > 64 ||
                LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->ir), type_element(type)) == 64)
                continue;
            if (!map_get(&hidden, mask)) {
                LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
                map_put(&hidden, mask, build_hidden_mask(builder, mask));
            }
            LLVMSetOperand(store, MASK, map_get(&hidden, mask));
        }
    }
}

void x86_hide_store_masks(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir)
        hide_in_function(job, builder, function);
    LLVMDisposeBuilder(builder);
}
