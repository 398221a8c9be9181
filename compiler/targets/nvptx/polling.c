/* Makes every loop that may wait for another work-item visible as such to NVIDIA's assembler.
 *
 * The assembler lets the lanes that have left a loop run on only if it sees that the loop's exit depends on a
 * volatile or atomic load. It follows that dependence through registers, but not through memory. A loop that
 * copies what it polls into a private array would therefore wait for ever for a lane that has already left.
 *
 * The pass expects optimised code. In each loop that observes other work-items, it makes a load volatile if
 * a branch depends on the load and the loop may also write to its object.
 *
 *     while (seen[i] != 1) seen[j] = *flag;    =>    while (*(volatile int *)&seen[i] != 1) seen[j] = *flag;
 */
#include "base/map.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/nvptx/nvptx.h"

struct loop_summary {
    struct map members; /* the loop's instructions that the search has not visited yet */
    struct map written; /* the objects that the loop stores to, or passes to a function */
    bool observes;
    ARRAY(LLVMValueRef) pending; /* values on which a branch of the loop depends */
};

static void note_written(struct loop_summary *summary, LLVMValueRef pointer)
{
    if (LLVMGetTypeKind(LLVMTypeOf(pointer)) == LLVMPointerTypeKind)
        map_put(&summary->written, llvm_ext_underlying_object(pointer), summary);
}

static void summarise(struct arena *arena, struct loop_summary *summary, LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    map_put(&summary->members, instruction, instruction);
    if (LLVMIsAStoreInst(instruction)) {
        note_written(summary, ir_accessed_pointer(instruction));
    } else if (ir_accessed_pointer(instruction)) {
        summary->observes |=
            LLVMGetFirstUse(instruction) && (LLVMIsAtomic(instruction) || LLVMGetVolatile(instruction));
    } else if (callee && !LLVMIsDeclaration(callee)) {
        summary->observes |= !ir_has_attribute(callee, LLVMAttributeFunctionIndex, "nosync");
        for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
            note_written(summary, LLVMGetOperand(instruction, i));
    } else if (LLVMIsATerminatorInst(instruction) && LLVMGetNumSuccessors(instruction) > 1) {
        ARRAY_PUSH(arena, summary->pending, LLVMGetOperand(instruction, 0));
    }
}

/* PTX has no volatile access to private memory, except through a generic pointer. That pointer passes through
 * assembly, or else LLVM would infer its address space again. */
static void make_volatile(struct nvptx *gpu, LLVMValueRef load)
{
    static const char copy[] = "mov.u64 $0, $1;", constraints[] = "=l,l";
    LLVMTypeRef generic = LLVMPointerTypeInContext(gpu->job->context, SPACE_GENERIC);
    LLVMTypeRef signature = LLVMFunctionType(generic, &generic, 1, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(signature, copy, sizeof copy - 1, constraints, sizeof constraints - 1, false, false,
                         LLVMInlineAsmDialectATT, false);
    LLVMPositionBuilderBefore(gpu->builder, load);
    LLVMValueRef pointer = LLVMBuildPointerCast(gpu->builder, ir_accessed_pointer(load), generic, "");
    LLVMSetOperand(load, 0, LLVMBuildCall2(gpu->builder, signature, assembly, &pointer, 1, ""));
    LLVMSetVolatile(load, true);
}

static void expose_in_loop(const struct llvm_ext_loop *loop, void *argument)
{
    struct nvptx *gpu = argument;
    struct arena *arena = &gpu->job->arena;
    struct loop_summary summary = {.members.arena = arena, .written.arena = arena};
    for (size_t i = 0; i < loop->block_count; i++)
        FOR_EACH_INSTRUCTION (instruction, loop->blocks[i])
            summarise(arena, &summary, instruction);

    while (summary.observes && summary.pending.count) {
        LLVMValueRef value = summary.pending.items[--summary.pending.count];
        if (!map_get(&summary.members, value))
            continue;
        map_put(&summary.members, value, NULL);
        if (LLVMIsALoadInst(value) && !LLVMIsAtomic(value) && !LLVMGetVolatile(value) &&
            map_get(&summary.written, llvm_ext_underlying_object(ir_accessed_pointer(value))))
            make_volatile(gpu, value);
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            ARRAY_PUSH(arena, summary.pending, LLVMGetOperand(value, i));
    }
}

void nvptx_expose_polling(struct nvptx *gpu)
{
    FOR_EACH_FUNCTION (function, gpu->job->ir)
        if (!LLVMIsDeclaration(function))
            llvm_ext_visit_loops(function, expose_in_loop, gpu);
}
