/* Splits the coroutine at its suspend points, after the group uniformity analysis. A value that is live
 * across one is rematerialised if that is cheap, saved once for the group if it is the same in all
 * vectors, and otherwise saved in a slot of its vector. Afterwards such values pass through allocas, which
 * mem2reg removes.
 *
 *     x = load p; barrier(); use x    =>    0: x = load p; save x; return 1
 *                                           1: use (restore x) */
#include "compiler/simd/barriers/coroutine.h"

#define MARK_SLOT "weft.slot"

enum { MAX_REMAT_COST = 6, MAX_REMAT_DEPTH = 24, PROHIBITIVE_COST = 1000, SAVED_ALIGNMENT = 128 };

/* A value that is live across some suspend point. The values that share a slot form a web. */
struct crossing {
    LLVMValueRef value, variable;
    bool *live;           /* Whether the value is live, for each suspend point. */
    struct crossing *web; /* The parent in the web's union-find tree, or NULL for the root. */
    bool *occupied;       /* For a root, whether any value of the web is live at each suspend point. */
    bool rematerialised, shared;
    uint64_t slot; /* A byte offset in the vector's state, or the number of a shared field. */
};

struct split {
    struct coroutine *coroutine;
    struct simd *simd;
    ARRAY(struct crossing *) crossings;
    struct map by_value, costs;
    unsigned *resumed_at;   /* For each block, the number of the suspend point that resumes there, or 0. */
    LLVMValueRef *visitors; /* For each block, the last value that was found live at its start. */
    cfg_blocks work;
};

/* ---- Liveness ---- */

/* Returns the cost of rematerialising a value with all its operands. What is the same in all vectors is
 * free, because LLVM hoists it out of the loop over them. */
static unsigned rematerialisation_cost(struct split *split, LLVMValueRef value, unsigned depth)
{
    if (!LLVMIsAInstruction(value) || LLVMIsAAllocaInst(value))
        return 0;
    unsigned *cost = map_get(&split->costs, value);
    if (cost)
        return *cost;
    if (depth == MAX_REMAT_DEPTH || !instruction_is_rematerialisable(value))
        return PROHIBITIVE_COST;

    cost = ARENA_NEW(split->simd->arena, unsigned, 1);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    bool is_slow = (opcode >= LLVMUDiv && opcode <= LLVMFRem) || opcode == LLVMCall || opcode == LLVMLoad;
    bool is_free = LLVMIsACastInst(value) && type_length(LLVMTypeOf(value)) == 1;
    if (map_get(&split->coroutine->per_vector, value) && !is_free)
        *cost = is_slow ? MAX_REMAT_COST : 1;
    for (int i = 0; i < LLVMGetNumOperands(value) && *cost < PROHIBITIVE_COST; i++)
        *cost += rematerialisation_cost(split, LLVMGetOperand(value, i), depth + 1);
    map_put(&split->costs, value, cost);
    return *cost;
}

static void live_at_start(struct split *split, LLVMValueRef value, struct cfg_block *block)
{
    if (!block || block->ir == LLVMGetInstructionParent(value) || split->visitors[block->index] == value)
        return;
    split->visitors[block->index] = value;
    ARRAY_PUSH(split->simd->arena, split->work, block);
}

static struct crossing *crossing_of(struct split *split, LLVMValueRef value)
{
    struct arena *arena = split->simd->arena;
    struct crossing *crossing = map_get(&split->by_value, value);
    if (!crossing) {
        crossing = ARENA_NEW(arena, struct crossing, 1);
        size_t count = split->coroutine->suspend_points.count;
        *crossing = (struct crossing){value, .live = ARENA_NEW(arena, bool, count),
                                      .occupied = ARENA_NEW(arena, bool, count)};
        crossing->rematerialised = rematerialisation_cost(split, value, 0) <= MAX_REMAT_COST;
        map_put(&split->by_value, value, crossing);
        ARRAY_PUSH(arena, split->crossings, crossing);
    }
    return crossing;
}

/* Walks back from the uses of a value to its definition, and records the suspend points on the way. The walk
 * for a rematerialised value stops at each of them, so that only the regions that use the value compute it.
 */
static void trace_value(struct split *split, LLVMValueRef value)
{
    const struct cfg *cfg = &split->coroutine->cfg;
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAPHINode(user))
            live_at_start(split, value, cfg_find(cfg, LLVMGetInstructionParent(user)));
        for (unsigned i = 0; LLVMIsAPHINode(user) && i < LLVMCountIncoming(user); i++)
            if (LLVMGetIncomingValue(user, i) == value)
                live_at_start(split, value, cfg_find(cfg, LLVMGetIncomingBlock(user, i)));
    }
    while (split->work.count) {
        const struct cfg_block *block = split->work.items[--split->work.count];
        unsigned point = split->resumed_at[block->index];
        if (point) {
            struct crossing *crossing = crossing_of(split, value);
            crossing->live[point - 1] = crossing->occupied[point - 1] = true;
            if (crossing->rematerialised)
                continue;
        }
        for (size_t i = 0; i < block->edges[CFG_BACKWARD].count; i++)
            live_at_start(split, value, block->edges[CFG_BACKWARD].items[i]);
    }
}

/* ---- Slots ---- */

static struct crossing *web_of(struct crossing *crossing)
{
    while (crossing->web)
        crossing = crossing->web;
    return crossing;
}

static void merge_webs(const struct split *split, struct crossing *a, struct crossing *b)
{
    size_t count = split->coroutine->suspend_points.count;
    if (a == b || a->rematerialised || b->rematerialised || a->shared || b->shared)
        return;
    for (size_t i = 0; i < count; i++)
        if (a->occupied[i] && b->occupied[i])
            return;
    for (size_t i = 0; i < count; i++)
        a->occupied[i] |= b->occupied[i];
    b->web = a;
}

/* Lets a phi share a slot with its inputs where their lives do not overlap, so that a region that only
 * passes the value on copies nothing. */
static void coalesce(struct split *split, struct crossing *crossing, LLVMValueRef phi, unsigned depth)
{
    for (unsigned i = 0; depth && LLVMIsAPHINode(phi) && i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef input = LLVMGetIncomingValue(phi, i);
        struct crossing *other = map_get(&split->by_value, input);
        if (other)
            merge_webs(split, web_of(crossing), web_of(other));
        else
            coalesce(split, crossing, input, depth - 1);
    }
}

static unsigned slot_alignment(const struct simd *simd, LLVMValueRef value)
{
    return MIN(power_of_two_ceiling(LLVMStoreSizeOfType(simd->data, LLVMTypeOf(value))), 64);
}

static void assign_slots(struct split *split)
{
    struct coroutine *coroutine = split->coroutine;
    ARRAY(LLVMTypeRef) fields = {0};
    for (size_t i = 0; i < split->crossings.count; i++) {
        struct crossing *crossing = split->crossings.items[i];
        crossing->shared = !crossing->rematerialised && coroutine->lockstep &&
                           !map_get(&coroutine->per_vector, crossing->value);
        crossing->slot = fields.count;
        if (crossing->shared)
            ARRAY_PUSH(split->simd->arena, fields, LLVMTypeOf(crossing->value));
    }
    coroutine->shared_type = LLVMStructTypeInContext(split->simd->context, fields.items, fields.count, false);

    for (size_t i = 0; i < split->crossings.count; i++)
        coalesce(split, split->crossings.items[i], split->crossings.items[i]->value, 3);
    for (unsigned alignment = 64; alignment; alignment /= 2) {
        for (size_t i = 0; i < split->crossings.count; i++) {
            struct crossing *crossing = split->crossings.items[i];
            if (crossing->rematerialised || crossing->shared || crossing->web ||
                slot_alignment(split->simd, crossing->value) != alignment)
                continue;
            crossing->slot = coroutine->saved_size;
            coroutine->saved_size +=
                round_up(LLVMStoreSizeOfType(split->simd->data, LLVMTypeOf(crossing->value)), alignment);
        }
    }
    coroutine->saved_size = round_up(coroutine->saved_size, SAVED_ALIGNMENT);
}

/* ---- Rewriting ---- */

static LLVMValueRef rematerialise(struct split *split, LLVMValueRef value, struct map *copies)
{
    if (!LLVMIsAInstruction(value) || LLVMIsAAllocaInst(value))
        return value;
    LLVMValueRef copy = map_get(copies, value);
    if (!copy) {
        copy = LLVMInstructionClone(value);
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            LLVMSetOperand(copy, i, rematerialise(split, LLVMGetOperand(value, i), copies));
        LLVMInsertIntoBuilder(split->simd->builder, copy);
        map_put(copies, value, copy);
    }
    return copy;
}

/* Builds a save of `value` to its slot or, if `value` is NULL, a restore. */
static LLVMValueRef access_slot(struct split *split, struct crossing *crossing, LLVMValueRef value)
{
    struct simd *simd = split->simd;
    LLVMTypeRef type = LLVMTypeOf(crossing->value);
    if (crossing->shared) {
        LLVMValueRef indices[] = {simd_i32(simd, value ? 1 : 0), simd_i32(simd, (int64_t)crossing->slot)};
        LLVMValueRef field =
            LLVMBuildGEP2(simd->builder, split->coroutine->shared_type,
                          coroutine_parameter(split->coroutine, COROUTINE_SHARED), indices, 2, "");
        return value ? LLVMBuildStore(simd->builder, value, field)
                     : LLVMBuildLoad2(simd->builder, type, field, "");
    }
    LLVMValueRef offset = simd_i64(simd, (int64_t)web_of(crossing)->slot);
    LLVMValueRef slot =
        simd_offset_pointer(simd, coroutine_parameter(split->coroutine, COROUTINE_SAVED), offset);
    unsigned alignment = slot_alignment(simd, crossing->value);
    LLVMValueRef access =
        value ? simd_store(simd, value, slot, alignment) : simd_load(simd, type, slot, alignment);
    LLVMMetadataRef number = LLVMValueAsMetadata(offset);
    LLVMSetMetadata(access, ir_metadata_kind(access, MARK_SLOT),
                    LLVMMetadataAsValue(simd->context, LLVMMDNodeInContext2(simd->context, &number, 1)));
    return access;
}

static void restore_values(struct split *split, size_t point)
{
    struct simd *simd = split->simd;
    struct map copies = {.arena = simd->arena};
    LLVMPositionBuilderBefore(
        simd->builder, LLVMGetBasicBlockTerminator(split->coroutine->suspend_points.items[point].after));
    for (size_t i = 0; i < split->crossings.count; i++) {
        struct crossing *crossing = split->crossings.items[i];
        if (crossing->live[point])
            LLVMBuildStore(simd->builder,
                           crossing->rematerialised ? rematerialise(split, crossing->value, &copies)
                                                    : access_slot(split, crossing, NULL),
                           crossing->variable);
    }
}

static void save_values(struct split *split, size_t point)
{
    struct simd *simd = split->simd;
    LLVMBasicBlockRef block = split->coroutine->suspend_points.items[point].before;
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(block));
    LLVMPositionBuilderAtEnd(simd->builder, block);
    for (size_t i = 0; i < split->crossings.count; i++) {
        struct crossing *crossing = split->crossings.items[i];
        if (crossing->live[point] && !crossing->rematerialised)
            access_slot(split, crossing, crossing->value);
    }
    LLVMBuildRet(simd->builder, simd_i32(simd, (int64_t)point + 1));
}

/* Builds a new entry block, which takes over the allocas and branches to where the coroutine resumes. */
static void build_dispatch(struct split *split)
{
    struct coroutine *coroutine = split->coroutine;
    struct simd *simd = split->simd;
    LLVMBasicBlockRef start = LLVMGetEntryBasicBlock(coroutine->function);
    LLVMPositionBuilderAtEnd(simd->builder, LLVMInsertBasicBlockInContext(simd->context, start, "dispatch"));
    FOR_EACH_INSTRUCTION (variable, start) {
        if (LLVMIsAAllocaInst(variable)) {
            LLVMInstructionRemoveFromParent(variable);
            LLVMInsertIntoBuilder(simd->builder, variable);
        }
    }
    LLVMValueRef dispatch = LLVMBuildSwitch(simd->builder, coroutine_parameter(coroutine, COROUTINE_RESUME),
                                            start, coroutine->suspend_points.count);
    for (size_t i = 0; i < coroutine->suspend_points.count; i++)
        LLVMAddCase(dispatch, simd_i32(simd, (int64_t)i + 1), coroutine->suspend_points.items[i].after);
}

void coroutine_split(struct coroutine *coroutine)
{
    struct simd *simd = coroutine->simd;
    cfg_blocks blocks = coroutine->cfg.blocks;
    struct split split = {coroutine,
                          simd,
                          .by_value.arena = simd->arena,
                          .costs.arena = simd->arena,
                          .resumed_at = ARENA_NEW(simd->arena, unsigned, blocks.count),
                          .visitors = ARENA_NEW(simd->arena, LLVMValueRef, blocks.count)};
    for (size_t i = 0; i < coroutine->suspend_points.count; i++)
        if (cfg_find(&coroutine->cfg, coroutine->suspend_points.items[i].after))
            split.resumed_at[cfg_find(&coroutine->cfg, coroutine->suspend_points.items[i].after)->index] =
                i + 1;
    for (size_t i = 0; i < blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, blocks.items[i]->ir)
            if (!LLVMIsAAllocaInst(instruction))
                trace_value(&split, instruction);
    assign_slots(&split);

    build_dispatch(&split);
    for (size_t i = 0; i < split.crossings.count; i++)
        split.crossings.items[i]->variable = simd_variable(simd, LLVMTypeOf(split.crossings.items[i]->value));
    for (size_t i = 0; i < coroutine->suspend_points.count; i++) {
        restore_values(&split, i);
        save_values(&split, i);
    }
    for (size_t i = 0; i < split.crossings.count; i++)
        simd_demote(simd, split.crossings.items[i]->value, split.crossings.items[i]->variable);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
}

void coroutine_drop_redundant_saves(LLVMValueRef function)
{
    unsigned kind = ir_metadata_kind(function, MARK_SLOT);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (save, block) {
            LLVMValueRef slot = LLVMIsAStoreInst(save) ? LLVMGetMetadata(save, kind) : NULL;
            if (slot && LLVMIsALoadInst(LLVMGetOperand(save, 0)) &&
                LLVMGetMetadata(LLVMGetOperand(save, 0), kind) == slot)
                LLVMInstructionEraseFromParent(save);
        }
    }
}
