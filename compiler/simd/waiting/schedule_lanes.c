/* Lets the lanes of a vector wait for each other. Lanes that leave a divergent loop normally stay
 * inactive until the last has left, so a lane that won a lock could never release it. This pass builds a
 * new loop around the largest area without a barrier or a sub-group function, and makes each yield a back
 * edge of it. While one lane waits, the others run to the end of the area, and all reconverge after it.
 *
 *     a; do yield(); while (!lock()); b; unlock(); ballot();
 * becomes
 *     for (at = 0;; yield()) { if (at == 1 && lock()) { b; unlock(); break; } if (at == 0) a; at = 1; }
 *     ballot();
 *
 * The pass expects normal form, and the kernel must be normalised again after it. Values are demoted to
 * variables while the edges are moved. */
#include "compiler/simd/simd.h"
#include "compiler/simd/waiting/area.h"

#define MARK_SCHEDULED "weft.scheduled"

/* The part of the kernel that one new loop encloses, as area.h defines it. */
struct area {
    struct simd *simd;
    struct cfg cfg;
    const struct cfg_block *entry;
    const struct cfg_loop *collective; /* The spin loop if it calls sub-group functions itself, or NULL. */
    bool *contains;                    /* Whether each block is in the area, by the block's index. */
};

static bool is_open_yield(LLVMValueRef instruction)
{
    return primitive_of(instruction) == PRIMITIVE_YIELD && !simd_is_marked(instruction, MARK_SCHEDULED);
}

/* Tells whether a block has a yield left to schedule. After area_isolate, that is its first instruction. */
static bool yields(const struct cfg_block *block)
{
    return is_open_yield(LLVMGetFirstInstruction(block->ir));
}

static bool reconverges(LLVMValueRef instruction)
{
    enum primitive primitive = primitive_of(instruction);
    return primitive == PRIMITIVE_BARRIER || primitive >= PRIMITIVE_SUB_GROUP_BARRIER ||
           LLVMIsAReturnInst(instruction) || simd_is_marked(instruction, MARK_SCHEDULED);
}

static bool reconverges_or_yields(LLVMValueRef instruction)
{
    return reconverges(instruction) || is_open_yield(instruction);
}

/* ---- The area around a yield ---- */

/* Tells whether the loop around a yield passes it in every iteration, and also contains a border. */
static bool has_collective_loop(const struct area *area, const bool *borders, const struct cfg_block *yield)
{
    const struct cfg_block *header = yield->loop->header;
    cfg_blocks sources = header->edges[CFG_BACKWARD];
    for (size_t i = 0; i < sources.count; i++)
        if (cfg_dominates(header, sources.items[i]) && !cfg_dominates(yield, sources.items[i]))
            return false;
    for (unsigned i = header->index; i <= header->last_dominated; i++)
        if (borders[i] && cfg_loop_contains(yield->loop, area->cfg.blocks.items[i]))
            return true;
    return false;
}

static bool is_in_collective_loop(const struct area *area, const struct cfg_block *block)
{
    return area->collective && cfg_loop_contains(area->collective, block);
}

/* Tells whether an area could start at `start` instead: it is outside the area's loops, and all yields follow
 * it. The caller ensures that every lane in the area gets there. */
static bool can_start_later(const struct area *area, const struct cfg_block *start)
{
    cfg_blocks sources = area->entry->edges[CFG_BACKWARD];
    for (size_t i = 0; i < sources.count; i++)
        if (area->contains[sources.items[i]->index])
            return false;
    for (unsigned i = area->entry->index; i <= area->entry->last_dominated; i++)
        if (area->contains[i] && !cfg_dominates(start, area->cfg.blocks.items[i]) &&
            (yields(area->cfg.blocks.items[i]) || i > start->index))
            return false;
    return true;
}

/* Leaves out of the area the code that all its lanes run before any can spin, which thus keeps its shapes. */
static void narrow_area(struct area *area, const bool *borders)
{
    for (const struct cfg_block *next; (next = area->entry->dominator[CFG_BACKWARD]) &&
                                       area->contains[next->index] && can_start_later(area, next);) {
        area->entry = next;
        area->contains = area_from(area->simd->arena, &area->cfg, borders, next);
    }
}

/* Chooses the area around a yield. A spin loop with sub-group functions starts its own area, so that its
 * lanes stay in the same iteration. */
static void choose_area(struct area *area, const struct cfg_block *yield)
{
    struct arena *arena = area->simd->arena;
    bool *borders = area_find_borders(arena, &area->cfg, reconverges);
    area->collective = yield->loop && has_collective_loop(area, borders, yield) ? yield->loop : NULL;
    for (size_t i = 0; i < area->cfg.blocks.count; i++)
        borders[i] &= !is_in_collective_loop(area, area->cfg.blocks.items[i]);
    area->entry =
        area->collective ? area->collective->header : area_widest_entry(arena, &area->cfg, borders, yield);
    area->contains = area_from(arena, &area->cfg, borders, area->entry);
    if (!area->collective)
        narrow_area(area, borders);
}

/* ---- The new loop ---- */

/* A junction routes several edges through one block. Each edge becomes a detour, which stores the number
 * of its target in `variable` and goes to `via`. Later the switch `choice` branches to that target. */
struct junction {
    LLVMValueRef variable, choice;
    LLVMBasicBlockRef via, chooser; /* `chooser` is the block of `choice`, which the first detour creates. */
    struct map detours;             /* Maps each target to its detour. */
};

static struct junction make_junction(struct simd *simd, const char *name)
{
    return (struct junction){simd_variable(simd, simd->i32), .via = simd_new_block(simd, ""),
                             .chooser = simd_new_block(simd, name), .detours.arena = simd->arena};
}

static LLVMBasicBlockRef build_detour(struct simd *simd, struct junction *junction, LLVMBasicBlockRef target,
                                      LLVMBasicBlockRef via)
{
    LLVMValueRef number = simd_i32(simd, junction->choice ? LLVMGetNumSuccessors(junction->choice) : 0);
    if (junction->choice) {
        LLVMAddCase(junction->choice, number, target);
    } else {
        LLVMPositionBuilderAtEnd(simd->builder, junction->chooser);
        junction->choice = LLVMBuildSwitch(simd->builder, simd_read(simd, junction->variable), target, 2);
    }
    LLVMBasicBlockRef block = simd_new_block(simd, "");
    LLVMPositionBuilderAtEnd(simd->builder, block);
    LLVMBuildStore(simd->builder, number, junction->variable);
    LLVMBuildBr(simd->builder, via);
    return block;
}

static LLVMBasicBlockRef detour(struct simd *simd, struct junction *junction, LLVMBasicBlockRef target)
{
    if (!map_get(&junction->detours, target))
        map_put(&junction->detours, target, build_detour(simd, junction, target, junction->via));
    return map_get(&junction->detours, target);
}

/* Builds and returns the header of the new loop. Of the lanes that try a lock together the first always
 * wins, and could starve the others. So every second iteration runs just one lane, each in turn. */
static LLVMBasicBlockRef build_header(struct simd *simd, const struct junction *again, LLVMValueRef counter)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMBasicBlockRef header = simd_new_block(simd, "");
    LLVMPositionBuilderAtEnd(builder, header);
    LLVMValueRef count = simd_read(simd, counter), one = simd_i32(simd, 1);
    LLVMBuildStore(builder, LLVMBuildAdd(builder, count, one, ""), counter);
    unsigned lanes = simd->uses_sub_groups ? job_sub_group_size(simd->job) : SIMD_MAX_WIDTH;
    LLVMValueRef chosen =
        LLVMBuildAnd(builder, LLVMBuildLShr(builder, count, one, ""), simd_i32(simd, lanes - 1), "");
    LLVMValueRef is_other =
        LLVMBuildICmp(builder, LLVMIntNE, primitive_call(simd, PRIMITIVE_LANE, 0), chosen, "");
    LLVMValueRef rests = LLVMBuildAnd(builder, LLVMBuildTrunc(builder, count, simd->i1, ""), is_other, "");
    LLVMBuildCondBr(builder, rests, again->via, again->chooser);
    return header;
}

/* Builds the latch of the new loop. Lanes that leave pass through it too; otherwise their last blocks
 * would count as lying after the loop, and would wait for the other lanes. */
static void build_latch(struct simd *simd, LLVMBasicBlockRef header, const struct junction *again,
                        const struct junction *leave)
{
    LLVMBasicBlockRef latch = simd_new_block(simd, ""), yield = simd_new_block(simd, "");
    LLVMBasicBlockRef sources[] = {again->via, leave->via};
    LLVMValueRef repeats = simd_variable(simd, simd->i1);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        LLVMPositionBuilderAtEnd(simd->builder, sources[i]);
        LLVMBuildStore(simd->builder, simd_constant(simd->i1, sources[i] == again->via), repeats);
        LLVMBuildBr(simd->builder, latch);
    }
    LLVMPositionBuilderAtEnd(simd->builder, latch);
    LLVMBuildCondBr(simd->builder, simd_read(simd, repeats), yield, leave->chooser);
    LLVMPositionBuilderAtEnd(simd->builder, yield);
    simd_mark(primitive_call(simd, PRIMITIVE_YIELD, 0), MARK_SCHEDULED);
    LLVMBuildBr(simd->builder, header);
    LLVMPositionBuilderAtEnd(simd->builder, leave->chooser);
    if (!leave->choice)
        LLVMBuildUnreachable(simd->builder);
}

/* Tells whether a block's yield becomes a back edge of the new loop. */
static bool takes_turn(const struct area *area, const struct cfg_block *block)
{
    return area->contains[block->index] && yields(block) &&
           (!is_in_collective_loop(area, block) || block->loop == area->collective);
}

/* Tells whether an edge is the back edge of a loop around a spin loop. It must go through the new loop's
 * header too, or that outer loop would gain a second entry. */
static bool closes_outer_loop(const struct area *area, const struct cfg_block *from,
                              const struct cfg_block *to)
{
    for (unsigned i = to->index; cfg_dominates(to, from) && i <= to->last_dominated; i++) {
        const struct cfg_block *block = area->cfg.blocks.items[i];
        if (block->loop != to->loop && cfg_loop_contains(to->loop, block) && takes_turn(area, block))
            return true;
    }
    return false;
}

/* A GPU's programs may rely on lockstep, which turns of single lanes would break. So a GPU has them only
 * where a lane could starve. */
static bool needs_single_turns(const struct area *area)
{
    return !area->collective && (area->simd->contends || !area->simd->lanes_are_threads);
}

static void build_loop(const struct area *area)
{
    struct simd *simd = area->simd;
    cfg_blocks blocks = area->cfg.blocks;
    LLVMPositionBuilderAtEnd(simd->builder, area->entry->ir);
    struct junction again = make_junction(simd, "turn"), leave = make_junction(simd, "reconverge");
    LLVMValueRef counter = simd_variable(simd, simd->i32);
    LLVMBasicBlockRef header = needs_single_turns(area) ? build_header(simd, &again, counter) : again.chooser;
    LLVMBasicBlockRef start = build_detour(simd, &again, area->entry->ir, header);
    simd_position_at_end(simd, start);
    LLVMBuildStore(simd->builder, simd_i32(simd, 0), counter);
    for (size_t i = 0; i < blocks.count; i++) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(blocks.items[i]->ir);
        for (unsigned j = 0; j < blocks.items[i]->edges[CFG_FORWARD].count; j++) {
            const struct cfg_block *to = blocks.items[i]->edges[CFG_FORWARD].items[j];
            if (!area->contains[i] && to == area->entry)
                LLVMSetSuccessor(terminator, j, start);
            else if (area->contains[i] && !area->contains[to->index])
                LLVMSetSuccessor(terminator, j, detour(simd, &leave, to->ir));
            else if (area->contains[i] &&
                     (takes_turn(area, to) || closes_outer_loop(area, blocks.items[i], to)))
                LLVMSetSuccessor(terminator, j, detour(simd, &again, to->ir));
        }
    }
    build_latch(simd, header, &again, &leave);
    for (size_t i = 0; i < blocks.count; i++)
        if (takes_turn(area, blocks.items[i]))
            LLVMInstructionEraseFromParent(LLVMGetFirstInstruction(blocks.items[i]->ir));
}

/* Returns the block of the first unscheduled yield at the least loop depth, or NULL. */
static const struct cfg_block *next_yield(const struct cfg *cfg)
{
    const struct cfg_block *best = NULL;
    for (size_t i = 0; i < cfg->blocks.count; i++)
        if (yields(cfg->blocks.items[i]) &&
            (!best || cfg_loop_depth(cfg->blocks.items[i]) < cfg_loop_depth(best)))
            best = cfg->blocks.items[i];
    return best;
}

bool simd_schedule_lanes(struct simd *simd)
{
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    area_isolate(simd->arena, simd->kernel, reconverges_or_yields);
    if (!simd_run_passes(simd, "function(reg2mem)"))
        return false;
    for (;;) {
        struct area area = {.simd = simd};
        cfg_build(&area.cfg, simd->arena, simd->kernel);
        const struct cfg_block *yield = next_yield(&area.cfg);
        if (!yield)
            return simd_run_passes(simd, "function(mem2reg,adce)");
        choose_area(&area, yield);
        build_loop(&area);
    }
}
