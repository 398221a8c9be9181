/* Shortens long dependency chains of integer vector arithmetic, such as the rounds of a hash. LLVM adds a
 * sum's constant last, after the term that is ready latest, which lengthens the chain. This pass adds the
 * terms in the order in which they are ready, and loads the constant from memory so that code generation
 * cannot move it back. It must follow all of LLVM's IR passes.
 *
 *     (early + late) + 7    =>    (load (7) + early) + late */
#include "compiler/simd/simd.h"

/* A chain shorter than LEAST_DEPTH is left alone, because out-of-order execution overlaps it with the
 * next. */
enum { LEAST_DEPTH = 32, MOST_TERMS = 8 };

struct sum {
    const struct map *depths;
    LLVMBasicBlockRef block;
    LLVMValueRef terms[MOST_TERMS], additions[MOST_TERMS];
    unsigned term_count, addition_count;
};

/* Returns the length of the longest dependency chain within `block` that ends in a value. */
static uintptr_t depth_of(const struct map *depths, LLVMBasicBlockRef block, LLVMValueRef value)
{
    bool is_here = LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block;
    return is_here ? (uintptr_t)map_get(depths, value) : 0;
}

static void note_depth(struct map *depths, LLVMValueRef instruction)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    uintptr_t depth = 0;
    for (int i = 0; !LLVMIsAPHINode(instruction) && i < LLVMGetNumOperands(instruction); i++)
        depth = MAX(depth, 1 + depth_of(depths, block, LLVMGetOperand(instruction, i)));
    map_put(depths, instruction, (void *)depth);
}

static bool is_addition(LLVMValueRef value, LLVMBasicBlockRef block)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == LLVMAdd &&
           LLVMGetInstructionParent(value) == block && type_length(LLVMTypeOf(value)) > 1;
}

static bool is_part_of_sum(LLVMValueRef value, LLVMBasicBlockRef block)
{
    LLVMUseRef use = is_addition(value, block) ? LLVMGetFirstUse(value) : NULL;
    return use && !LLVMGetNextUse(use) && is_addition(LLVMGetUser(use), block);
}

/* Collects a tree of additions. The terms are sorted by depth, and each addition precedes those that it
 * uses. */
static void collect_terms(struct sum *sum, LLVMValueRef addition)
{
    sum->additions[sum->addition_count++] = addition;
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef term = LLVMGetOperand(addition, i);
        if (is_part_of_sum(term, sum->block) && sum->addition_count + 1 < MOST_TERMS) {
            collect_terms(sum, term);
            continue;
        }
        uintptr_t depth = depth_of(sum->depths, sum->block, term);
        unsigned at = sum->term_count++;
        for (; at && depth_of(sum->depths, sum->block, sum->terms[at - 1]) > depth; at--)
            sum->terms[at] = sum->terms[at - 1];
        sum->terms[at] = term;
    }
}

/* Returns the integer that a constant vector has in every element, or NULL. */
static LLVMValueRef splat_value(LLVMValueRef value)
{
    LLVMValueRef first = LLVMIsConstant(value) ? LLVMGetAggregateElement(value, 0) : NULL;
    for (unsigned i = 1; first && i < type_length(LLVMTypeOf(value)); i++)
        if (LLVMGetAggregateElement(value, i) != first)
            return NULL;
    return first && LLVMIsAConstantInt(first) ? first : NULL;
}

static LLVMValueRef load_splat(struct simd *simd, LLVMValueRef number, LLVMTypeRef type)
{
    LLVMValueRef variable = LLVMAddGlobal(simd->job->ir, LLVMTypeOf(number), "addend");
    LLVMSetInitializer(variable, number);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    LLVMValueRef loaded = LLVMBuildLoad2(simd->builder, LLVMTypeOf(number), variable, "");
    LLVMValueRef first =
        LLVMBuildInsertElement(simd->builder, LLVMGetPoison(type), loaded, simd_i64(simd, 0), "");
    return LLVMBuildShuffleVector(simd->builder, first, LLVMGetPoison(type),
                                  LLVMConstNull(LLVMVectorType(simd->i32, type_length(type))), "");
}

static void reorder(struct simd *simd, struct map *depths, LLVMValueRef root)
{
    struct sum sum = {depths, .block = LLVMGetInstructionParent(root)};
    collect_terms(&sum, root);
    unsigned constant = 0;
    while (constant < sum.term_count && !splat_value(sum.terms[constant]))
        constant++;
    if (sum.term_count < 3 || constant == sum.term_count)
        return;

    LLVMPositionBuilderBefore(simd->builder, root);
    LLVMValueRef total = load_splat(simd, splat_value(sum.terms[constant]), LLVMTypeOf(root));
    map_put(depths, total, NULL);
    for (unsigned i = 0; i < sum.term_count; i++)
        if (i != constant) {
            total = LLVMBuildAdd(simd->builder, total, sum.terms[i], "");
            note_depth(depths, total);
        }
    ir_replace(root, total);
    for (unsigned i = 1; i < sum.addition_count; i++)
        LLVMInstructionEraseFromParent(sum.additions[i]);
}

void simd_order_sums(struct simd *simd)
{
    struct map depths = {.arena = simd->arena};
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                note_depth(&depths, instruction);
                if (is_addition(instruction, block) && !is_part_of_sum(instruction, block) &&
                    depth_of(&depths, block, instruction) >= LEAST_DEPTH)
                    reorder(simd, &depths, instruction);
            }
}
