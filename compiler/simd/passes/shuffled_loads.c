/* Keeps a load out of the branch in which its value is shuffled. Kernels for cl_intel_subgroups load a value
 * in all lanes, and shuffle it where only some are active. LLVM would sink the load to its use, after which
 * the other lanes would have nothing to offer. It sinks no load past a side effect, and the emitter drops
 * that call. The pass expects SSA form, before instcombine has run.
 *
 *     x = load p; if (c) shuffle(x, i)    =>    x = load p; llvm.sideeffect(); if (c) shuffle(x, i) */
#include "compiler/simd/simd.h"

struct search {
    struct simd *simd;
    struct map seen, marked_blocks;
};

/* Visits the values that `shuffle` offers. Each is visited once for the shuffles of its own block, and once
 * for all others. */
static void keep_loads_of(struct search *search, LLVMValueRef shuffle)
{
    struct simd *simd = search->simd;
    ARRAY(LLVMValueRef) work = {0};
    ARRAY_PUSH(simd->arena, work, LLVMGetOperand(shuffle, 1));
    while (work.count) {
        LLVMValueRef value = work.items[--work.count];
        if (!LLVMIsAInstruction(value))
            continue;
        LLVMBasicBlockRef block = LLVMGetInstructionParent(value), user = map_get(&search->seen, value);
        if (user && (user != block || user == LLVMGetInstructionParent(shuffle)))
            continue;
        map_put(&search->seen, value, LLVMGetInstructionParent(shuffle));
        if (instruction_is_pure(value) || LLVMIsAPHINode(value)) {
            for (int i = 0; i < LLVMGetNumOperands(value); i++)
                ARRAY_PUSH(simd->arena, work, LLVMGetOperand(value, i));
        } else if (LLVMIsALoadInst(value) && !instruction_is_rematerialisable(value) &&
                   block != LLVMGetInstructionParent(shuffle) && !map_get(&search->marked_blocks, block)) {
            map_put(&search->marked_blocks, block, block);
            simd_position_at_end(simd, block);
            ir_call_intrinsic(simd->builder, "llvm.sideeffect", NULL, 0, NULL, 0);
        }
    }
}

void simd_keep_shuffled_loads(struct simd *simd)
{
    struct search search = {simd, {.arena = simd->arena}, {.arena = simd->arena}};
    FOR_EACH_BLOCK (block, simd->kernel)
        FOR_EACH_INSTRUCTION (call, block)
            if (primitive_of(call) == PRIMITIVE_SHUFFLE)
                keep_loads_of(&search, call);
}
