/* Asks for more unrolling than LLVM's thresholds give. A GPU has many registers and runs in order, so it
 * gains from straight code; and a private array leaves memory only when all its indices are constant. Loops
 * on which the program has put a pragma are left alone.
 *
 *     for (i = 16; i < 64; i++) w[i] = w[i - 16] + ...
 * becomes
 *     for (i = 16; i < 64; i++) w[i] = w[i - 16] + ...      !llvm.loop.unroll.full */
#include "base/map.h"
#include "compiler/bridge.h"
#include "compiler/target/nvptx.h"

#include <string.h>

/* In instructions, after unrolling. */
enum {
    FULL_SIZE = 600,
    FULL_SIZE_FOR_ARRAY = 4000,
    FULL_SIZE_WHEN_HOT = 3000,
    PARTIAL_SIZE = 200,
    PARTIAL_SIZE_WHEN_HOT = 600,
    TOTAL_GROWTH = 40000
};
enum { MOST_COPIES = 4, MOST_COPIES_WHEN_HOT = 16, LARGEST_REGISTER_ARRAY = 1024 };

struct plan {
    struct job *job;
    struct map copies; /* how many there will be of each block; also holds the latches of loops that stay */
    uint64_t growth;
};

struct body {
    uint64_t size;
    bool indexes_array, keeps_loop;
};

static bool has_pragma(LLVMValueRef latch)
{
    LLVMValueRef hints = LLVMGetMetadata(latch, ir_metadata_kind(latch, "llvm.loop"));
    for (int i = 1; hints && i < LLVMGetNumOperands(hints); i++) {
        LLVMValueRef hint = LLVMGetOperand(hints, i);
        unsigned length = 0;
        const char *name = hint && LLVMGetNumOperands(hint) && LLVMGetOperand(hint, 0)
                               ? LLVMGetMDString(LLVMGetOperand(hint, 0), &length)
                               : NULL;
        if (name && memmem(name, length, "unroll", strlen("unroll")))
            return true;
    }
    return false;
}

static bool indexes_small_array(const struct job *job, LLVMValueRef instruction)
{
    if (!LLVMIsAGetElementPtrInst(instruction) ||
        LLVMIsAConstant(LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1)))
        return false;
    LLVMValueRef array = bridge_underlying_object(instruction);
    return array && LLVMIsAAllocaInst(array) &&
           LLVMABISizeOfType(LLVMGetModuleDataLayout(job->ir), LLVMGetAllocatedType(array)) <=
               LARGEST_REGISTER_ARRAY;
}

static uint64_t copies_of(const struct plan *plan, LLVMBasicBlockRef block)
{
    return MAX((uintptr_t)map_get(&plan->copies, block), 1);
}

static struct body measure(const struct plan *plan, const struct bridge_loop *loop)
{
    struct body body = {0};
    for (size_t i = 0; i < loop->block_count; i++) {
        uint64_t copies = copies_of(plan, loop->blocks[i]);
        body.keeps_loop |= map_get(&plan->copies, LLVMGetBasicBlockTerminator(loop->blocks[i])) != NULL;
        FOR_EACH_INSTRUCTION (instruction, loop->blocks[i]) {
            body.size += LLVMIsAPHINode(instruction) ? 0 : copies;
            body.indexes_array |= indexes_small_array(plan->job, instruction);
        }
    }
    return body;
}

/* Without a follow-up, LLVM would forbid NVIDIA's assembler to unroll the result further. Any hint will do.
 */
static void unroll_partly(LLVMContextRef context, LLVMValueRef latch, uint64_t copies)
{
    LLVMMetadataRef count = LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), copies, false));
    LLVMMetadataRef harmless = nvptx_hint(context, "llvm.loop.licm_versioning.disable", NULL);
    nvptx_hint_loop(latch, nvptx_hint(context, "llvm.loop.unroll.count", count),
                    nvptx_hint(context, "llvm.loop.unroll.followup_unrolled", harmless));
}

static void plan_loop(const struct bridge_loop *loop, void *argument)
{
    struct plan *plan = argument;
    bool is_hot = plan->job->specialization->hot;
    struct body body = measure(plan, loop);
    uint64_t limit = body.indexes_array ? FULL_SIZE_FOR_ARRAY
                     : body.keeps_loop  ? 0
                     : is_hot           ? FULL_SIZE_WHEN_HOT
                                        : FULL_SIZE;
    bool is_free = !has_pragma(loop->latch) && plan->growth < TOTAL_GROWTH;
    uint64_t copies = loop->trip_count;

    if (copies && copies * body.size <= limit) {
        if (is_free)
            nvptx_hint_loop(loop->latch, nvptx_hint(plan->job->context, "llvm.loop.unroll.full", NULL), NULL);
    } else {
        map_put(&plan->copies, loop->latch, loop->latch);
        copies = is_hot ? MOST_COPIES_WHEN_HOT : MOST_COPIES;
        while (copies > 1 && (body.keeps_loop || !is_free ||
                              copies * body.size > (is_hot ? PARTIAL_SIZE_WHEN_HOT : PARTIAL_SIZE)))
            copies /= 2;
        if (copies > 1)
            unroll_partly(plan->job->context, loop->latch, copies);
    }
    plan->growth += (copies - 1) * body.size;
    for (size_t i = 0; i < loop->block_count; i++)
        map_put(&plan->copies, loop->blocks[i],
                (void *)(uintptr_t)(copies_of(plan, loop->blocks[i]) * copies));
}

void nvptx_plan_unrolling(struct job *job)
{
    struct plan plan = {job, .copies.arena = &job->arena};
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function))
            bridge_visit_loops(function, plan_loop, &plan);
}
