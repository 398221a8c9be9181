/* Thread coarsening makes one function run several work-items, after Magni, Dubach and O'Boyle, "A
 * Large-Scale Cross-Architecture Evaluation of Thread-Coarsening". What the work-items have in common,
 * barriers and loops included, is done once. Other instructions are repeated side by side, and each divergent
 * region (divergence.h) is repeated as a whole.
 *
 * Expects a prepared function whose ids and barriers are still primitives. Each work-item of the result does
 * what it did before, in the same order.
 *
 *     for (k = 0; k < n; k++)              for (k = 0; k < n; k++) {
 *         sum += a[id * n + k] * b[k];  =>     t = b[k];  sum0 += a[id * n + k] * t;
 *                                              sum1 += a[(id + 1) * n + k] * t;  }                        */
#include "compiler/passes/coarsen.h"

#include "compiler/ir/ir.h"
#include "compiler/passes/divergence.h"

#include <llvm-c/Transforms/PassBuilder.h>

/* The copies of a block, by work-item. Outside regions, only those of work-item 0 exist. */
struct block_copies {
    LLVMBasicBlockRef *starts, *ends; /* These differ where the copy of a terminator has a block to itself. */
    LLVMBasicBlockRef *joins; /* For the entry of a region: where each work-item leaves that region. */
};

struct coarsener {
    struct job *job;
    const struct coarsening *coarsening;
    unsigned factor;
    struct divergence divergence;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    struct map values;           /* from a value of the original to an array of its copies, by work-item */
    struct block_copies *blocks; /* by the index of the original */
};

static LLVMBasicBlockRef new_block(const struct coarsener *coarsener)
{
    return LLVMAppendBasicBlockInContext(coarsener->job->context, coarsener->function, "");
}

static LLVMValueRef copy_of(const struct coarsener *coarsener, LLVMValueRef value, unsigned item)
{
    LLVMValueRef *copies = map_get(&coarsener->values, value);
    if (!copies)
        return value;
    return copies[divergence_is_varying(&coarsener->divergence, value) ? item : 0];
}

static void set_copy(struct coarsener *coarsener, LLVMValueRef value, unsigned item, LLVMValueRef copy)
{
    LLVMValueRef *copies = map_get(&coarsener->values, value);
    if (!copies) {
        copies = ARENA_NEW(&coarsener->job->arena, LLVMValueRef, coarsener->factor);
        map_put(&coarsener->values, value, (void *)copies);
    }
    copies[item] = copy;
}

/* Returns how far a work-item's id is from that of the thread. Dimension 0 changes fastest. */
static uint64_t id_offset(const struct coarsening *coarsening, unsigned item, int dimension)
{
    for (int d = 0; d < dimension; d++)
        item /= coarsening->count[d];
    return (uint64_t)(item % coarsening->count[dimension]) * coarsening->stride[dimension];
}

/* Phis get their inputs later, from fill_phi. */
static LLVMValueRef copy_instruction(struct coarsener *coarsener, LLVMValueRef instruction, unsigned item)
{
    LLVMBuilderRef builder = coarsener->builder;
    LLVMValueRef copy = NULL;
    if (LLVMIsAPHINode(instruction)) {
        copy = LLVMBuildPhi(builder, LLVMTypeOf(instruction), "");
    } else {
        copy = LLVMInstructionClone(instruction);
        for (int i = 0; i < LLVMGetNumOperands(copy); i++)
            LLVMSetOperand(copy, i, copy_of(coarsener, LLVMGetOperand(copy, i), item));
        LLVMInsertIntoBuilder(builder, copy);
    }
    int dimension = queried_dimension(instruction);
    uint64_t offset = dimension < 0 ? 0 : id_offset(coarsener->coarsening, item, dimension);
    if (offset)
        copy = LLVMBuildNUWAdd(builder, copy, LLVMConstInt(LLVMTypeOf(copy), offset, false), "");
    set_copy(coarsener, instruction, item, copy);
    return copy;
}

static void copy_terminator(struct coarsener *coarsener, const struct cfg_block *block, unsigned item)
{
    const struct divergent_region *region = coarsener->divergence.regions[block->index];
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ir);
    coarsener->blocks[block->index].ends[item] = LLVMGetInsertBlock(coarsener->builder);
    if (LLVMIsAReturnInst(terminator)) {
        LLVMBuildRet(coarsener->builder, LLVMConstAllOnes(LLVMInt1TypeInContext(coarsener->job->context)));
        return;
    }
    LLVMValueRef copy = copy_instruction(coarsener, terminator, item);
    for (unsigned i = 0; i < block->edges[CFG_FORWARD].count; i++) {
        const struct cfg_block *target = block->edges[CFG_FORWARD].items[i];
        LLVMSetSuccessor(copy, i,
                         region && target == region->exit
                             ? coarsener->blocks[region->entry->index].joins[item]
                             : coarsener->blocks[target->index].starts[item]);
    }
}

/* Returns false from the function unless all work-items have the same condition for a branch. */
static void give_up_unless_agreed(struct coarsener *coarsener, LLVMValueRef branch)
{
    LLVMBuilderRef builder = coarsener->builder;
    LLVMTypeRef boolean = LLVMInt1TypeInContext(coarsener->job->context);
    LLVMValueRef condition = LLVMGetOperand(branch, 0), is_agreed = LLVMConstAllOnes(boolean);
    for (unsigned item = 1; item < coarsener->factor; item++) {
        LLVMValueRef agrees = LLVMBuildICmp(builder, LLVMIntEQ, copy_of(coarsener, condition, item),
                                            copy_of(coarsener, condition, 0), "");
        is_agreed = LLVMBuildAnd(builder, is_agreed, agrees, "");
    }
    LLVMBasicBlockRef agreed = new_block(coarsener), parted = new_block(coarsener);
    LLVMBuildCondBr(builder, is_agreed, agreed, parted);
    LLVMPositionBuilderAtEnd(builder, parted);
    LLVMBuildRet(builder, LLVMConstNull(boolean));
    LLVMPositionBuilderAtEnd(builder, agreed);
}

/* Sends the work-items through a region in turn. The last one goes on to its exit. */
static void enter_region(struct coarsener *coarsener, const struct divergent_region *region)
{
    for (unsigned item = 0; item < coarsener->factor; item++) {
        LLVMBasicBlockRef turn = new_block(coarsener);
        LLVMBuildBr(coarsener->builder, turn);
        LLVMPositionBuilderAtEnd(coarsener->builder, turn);
        copy_terminator(coarsener, region->entry, item);
        LLVMPositionBuilderAtEnd(coarsener->builder, coarsener->blocks[region->entry->index].joins[item]);
    }
    LLVMBuildBr(coarsener->builder, coarsener->blocks[region->exit->index].starts[0]);
}

static void copy_shared_block(struct coarsener *coarsener, const struct cfg_block *block)
{
    const struct divergence *divergence = &coarsener->divergence;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ir);
    LLVMPositionBuilderAtEnd(coarsener->builder, coarsener->blocks[block->index].starts[0]);
    FOR_EACH_INSTRUCTION (instruction, block->ir) {
        unsigned count = divergence_is_varying(divergence, instruction) ? coarsener->factor : 1;
        for (unsigned item = 0; item < count && instruction != terminator; item++)
            copy_instruction(coarsener, instruction, item);
    }
    if (divergence->regions[block->index]) {
        enter_region(coarsener, divergence->regions[block->index]);
        return;
    }
    if (divergence_is_varying(divergence, terminator))
        give_up_unless_agreed(coarsener, terminator);
    copy_terminator(coarsener, block, 0);
}

static void copy_divergent_block(struct coarsener *coarsener, const struct cfg_block *block)
{
    for (unsigned item = 0; item < coarsener->factor; item++) {
        LLVMPositionBuilderAtEnd(coarsener->builder, coarsener->blocks[block->index].starts[item]);
        FOR_EACH_INSTRUCTION (instruction, block->ir)
            if (!LLVMIsATerminatorInst(instruction))
                copy_instruction(coarsener, instruction, item);
        copy_terminator(coarsener, block, item);
    }
}

/* Returns a new phi where a work-item leaves a region, and makes that an input of `phi` in the region's exit.
 */
static LLVMValueRef add_join_phi(struct coarsener *coarsener, const struct divergent_region *region,
                                 LLVMValueRef phi, unsigned item)
{
    LLVMBasicBlockRef *joins = coarsener->blocks[region->entry->index].joins;
    LLVMPositionBuilderBefore(coarsener->builder, LLVMGetBasicBlockTerminator(joins[item]));
    LLVMValueRef join_phi = LLVMBuildPhi(coarsener->builder, LLVMTypeOf(phi), "");
    LLVMAddIncoming(phi, &join_phi, &joins[coarsener->factor - 1], 1);
    return join_phi;
}

static void fill_phi(struct coarsener *coarsener, const struct cfg_block *block, LLVMValueRef phi,
                     unsigned item)
{
    struct map join_phis = {.arena = &coarsener->job->arena};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const struct cfg_block *source = cfg_find(&coarsener->divergence.cfg, LLVMGetIncomingBlock(phi, i));
        const struct divergent_region *region = coarsener->divergence.regions[source->index];
        LLVMValueRef copy = copy_of(coarsener, phi, item);
        if (region && region->exit == block) {
            if (!map_get(&join_phis, region))
                map_put(&join_phis, region, add_join_phi(coarsener, region, copy, item));
            copy = map_get(&join_phis, region);
        }
        LLVMValueRef value = copy_of(coarsener, LLVMGetIncomingValue(phi, i), item);
        LLVMAddIncoming(copy, &value, &coarsener->blocks[source->index].ends[region ? item : 0], 1);
    }
}

static LLVMBasicBlockRef *new_blocks(struct coarsener *coarsener, unsigned count)
{
    LLVMBasicBlockRef *blocks = ARENA_NEW(&coarsener->job->arena, LLVMBasicBlockRef, coarsener->factor);
    for (unsigned i = 0; i < count; i++)
        blocks[i] = new_block(coarsener);
    return blocks;
}

static void copy_body(struct coarsener *coarsener)
{
    const struct divergence *divergence = &coarsener->divergence;
    cfg_blocks blocks = divergence->cfg.blocks;
    coarsener->blocks = ARENA_NEW(&coarsener->job->arena, struct block_copies, blocks.count);
    for (size_t i = 0; i < blocks.count; i++) {
        bool is_divergent = divergence_region_of(divergence, blocks.items[i]);
        coarsener->blocks[i].starts = new_blocks(coarsener, is_divergent ? coarsener->factor : 1);
        coarsener->blocks[i].ends = new_blocks(coarsener, 0);
        if (divergence->regions[i] && !is_divergent)
            coarsener->blocks[i].joins = new_blocks(coarsener, coarsener->factor);
    }
    for (size_t i = 0; i < blocks.count; i++)
        (divergence_region_of(divergence, blocks.items[i]) ? copy_divergent_block
                                                           : copy_shared_block)(coarsener, blocks.items[i]);
    for (size_t i = 0; i < blocks.count; i++)
        FOR_EACH_PHI (phi, blocks.items[i]->ir)
            for (unsigned item = 0; item < (divergence_is_varying(divergence, phi) ? coarsener->factor : 1);
                 item++)
                fill_phi(coarsener, blocks.items[i], phi, item);
}

static void declare_function(struct coarsener *coarsener, LLVMValueRef work_item)
{
    struct job *job = coarsener->job;
    unsigned count = LLVMCountParams(work_item);
    LLVMTypeRef *types = ARENA_NEW(&job->arena, LLVMTypeRef, count);
    LLVMGetParamTypes(LLVMGlobalGetValueType(work_item), types);
    coarsener->function =
        LLVMAddFunction(job->ir, "weft_coarsened",
                        LLVMFunctionType(LLVMInt1TypeInContext(job->context), types, count, false));
    LLVMSetLinkage(coarsener->function, LLVMInternalLinkage);
    ir_add_attribute(coarsener->function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    ir_add_attribute(coarsener->function, LLVMAttributeFunctionIndex, "convergent", 0);
    for (unsigned i = 0; i < count; i++)
        set_copy(coarsener, LLVMGetParam(work_item, i), 0, LLVMGetParam(coarsener->function, i));
}

LLVMValueRef coarsen(struct job *job, LLVMValueRef work_item, const struct coarsening *coarsening)
{
    /* With one return and with preheaders, regions are no larger than they have to be. */
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPassesOnFunction(work_item, "simplifycfg,mergereturn,loop-simplify", NULL, options));
    LLVMDisposePassBuilderOptions(options);

    struct coarsener coarsener = {job, coarsening, coarsening_factor(coarsening),
                                  .values.arena = &job->arena};
    if (!divergence_analyse(&coarsener.divergence, job, work_item, coarsening))
        return NULL;
    declare_function(&coarsener, work_item);
    coarsener.builder = LLVMCreateBuilderInContext(job->context);
    copy_body(&coarsener);
    LLVMDisposeBuilder(coarsener.builder);
    return coarsener.function;
}
