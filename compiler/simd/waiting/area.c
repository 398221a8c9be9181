/* Finds the single-entry areas of a function that lie between the points where lanes must reconverge. */
#include "compiler/simd/waiting/area.h"

#include "compiler/ir/ir.h"

void area_isolate(struct arena *arena, LLVMValueRef function, instruction_test *test)
{
    ARRAY(LLVMValueRef) starts = {0};
    ARRAY_PUSH(arena, starts, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)));
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (!test(instruction))
                continue;
            ARRAY_PUSH(arena, starts, instruction);
            if (LLVMGetNextInstruction(instruction))
                ARRAY_PUSH(arena, starts, LLVMGetNextInstruction(instruction));
        }
    }
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(function));
    for (size_t i = 0; i < starts.count; i++) {
        LLVMPositionBuilderAtEnd(builder, cfg_split_before(starts.items[i]));
        LLVMBuildBr(builder, LLVMGetInstructionParent(starts.items[i]));
    }
    LLVMDisposeBuilder(builder);
}

bool *area_find_borders(struct arena *arena, const struct cfg *cfg, instruction_test *test)
{
    bool *borders = ARENA_NEW(arena, bool, cfg->blocks.count);
    for (size_t i = 0; i < cfg->blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, cfg->blocks.items[i]->ir)
            borders[i] |= test(instruction);
    return borders;
}

static void fill(bool *contains, const struct cfg *cfg, const bool *borders, const struct cfg_block *entry)
{
    for (size_t i = 0; i < cfg->blocks.count; i++)
        contains[i] = cfg_dominates(entry, cfg->blocks.items[i]) && !borders[i];
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned i = entry->index + 1; i <= entry->last_dominated; i++) {
            cfg_blocks sources = cfg->blocks.items[i]->edges[CFG_BACKWARD];
            for (size_t j = 0; j < sources.count && contains[i]; j++) {
                contains[i] = contains[sources.items[j]->index];
                changed |= !contains[i];
            }
        }
    }
}

bool *area_from(struct arena *arena, const struct cfg *cfg, const bool *borders,
                const struct cfg_block *entry)
{
    bool *contains = ARENA_NEW(arena, bool, cfg->blocks.count);
    fill(contains, cfg, borders, entry);
    return contains;
}

/* The function's entry block is never chosen, because the allocas in it must stay outside any loop. */
const struct cfg_block *area_widest_entry(struct arena *arena, const struct cfg *cfg, const bool *borders,
                                          const struct cfg_block *block)
{
    bool *contains = ARENA_NEW(arena, bool, cfg->blocks.count);
    const struct cfg_block *best = block;
    for (const struct cfg_block *above = block; above->index && !borders[above->index];
         above = above->dominator[CFG_FORWARD]) {
        fill(contains, cfg, borders, above);
        if (contains[block->index])
            best = above;
    }
    return best;
}
