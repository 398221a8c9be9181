/* Runs sub-groups at width 1, for a debugger. The lanes of a sub-group are then separate coroutines, which
 * exchange values at meetings in local memory.
 *
 * Each sub-group primitive and each barrier is a meeting, and so is the latch of a loop that has one. Their
 * places are numbered in the order of analysis/flow.h. Once all lanes wait or have ended, those at the lowest
 * place go on. So the lanes that meet are those that one vector would run together.
 *
 *     y = shuffle(x, from)    =>    while (!meet(place, x)) yield();  y = meeting->values[from] */
#include "compiler/passes/block.h"
#include "compiler/simd/analysis/flow.h"
#include "compiler/simd/simd.h"

#include <llvm-c/DebugInfo.h>

/* The place of a lane that is at no meeting. */
enum { RUNNING = 0, ENDED = -1 };

/* The fields of a sub-group's record. The first three are vectors, and the others masks of lanes. */
enum field {
    PLACES,
    OFFERS,  /* The value that each waiting lane has brought. */
    VALUES,  /* The offers at the last meeting. */
    MEMBERS, /* The lanes of the last meeting. */
    UNTOLD,  /* Those members that have not yet learnt that it has taken place. */
    FIELD_COUNT
};

struct meetings {
    struct simd *simd;
    unsigned width;
    LLVMTypeRef vector, record_type;
    LLVMValueRef meet, record, lane, sub_group_id;
    ARRAY(LLVMValueRef) places; /* The call or the latch's branch at each place, from 1 on. */
};

static LLVMTypeRef record_type(const struct simd *simd)
{
    LLVMTypeRef lanes = LLVMArrayType2(simd->i32, job_sub_group_size(simd->job));
    LLVMTypeRef fields[FIELD_COUNT] = {lanes, lanes, lanes, simd->i64, simd->i64};
    return LLVMStructTypeInContext(simd->context, fields, FIELD_COUNT, false);
}

uint64_t simd_meetings_size(const struct simd *simd)
{
    if (!simd->for_debugger || !simd->uses_sub_groups)
        return 0;
    return divide_up(block_group_size_bound(simd->job), job_sub_group_size(simd->job)) *
           LLVMABISizeOfType(simd->data, record_type(simd));
}

/* ---- The record ---- */

static LLVMValueRef field_pointer(const struct meetings *meetings, enum field field)
{
    return LLVMBuildStructGEP2(meetings->simd->builder, meetings->record_type, meetings->record, field, "");
}

static LLVMValueRef get(const struct meetings *meetings, enum field field)
{
    struct simd *simd = meetings->simd;
    return simd_load(simd, field < MEMBERS ? meetings->vector : simd->i64, field_pointer(meetings, field), 4);
}

static void set(const struct meetings *meetings, enum field field, LLVMValueRef value)
{
    simd_store(meetings->simd, value, field_pointer(meetings, field), 4);
}

static LLVMValueRef element_pointer(const struct meetings *meetings, enum field field, LLVMValueRef lane)
{
    struct simd *simd = meetings->simd;
    return LLVMBuildGEP2(simd->builder, simd->i32, field_pointer(meetings, field), &lane, 1, "");
}

static void set_own(const struct meetings *meetings, enum field field, LLVMValueRef value)
{
    simd_store(meetings->simd, value, element_pointer(meetings, field, meetings->lane), 4);
}

static LLVMValueRef as_mask(const struct meetings *meetings, LLVMValueRef conditions)
{
    struct simd *simd = meetings->simd;
    LLVMTypeRef bits = LLVMIntTypeInContext(simd->context, meetings->width);
    return LLVMBuildZExt(simd->builder, LLVMBuildBitCast(simd->builder, conditions, bits, ""), simd->i64, "");
}

/* Builds `i1 meet(record, lane, place, offer)`, which a lane calls until it returns true. */
static LLVMValueRef define_meet(struct meetings inside)
{
    struct simd *simd = inside.simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMTypeRef types[] = {LLVMPointerTypeInContext(simd->context, SPACE_LOCAL), simd->i32, simd->i32,
                           simd->i32};
    LLVMValueRef function = LLVMAddFunction(simd->job->ir, "weft_meet",
                                            LLVMFunctionType(simd->i1, types, COUNT_OF(types), false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    inside.record = LLVMGetParam(function, 0);
    inside.lane = LLVMGetParam(function, 1);
    LLVMValueRef place = LLVMGetParam(function, 2);

    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(simd->context, function, ""));
    LLVMBasicBlockRef arrive = simd_new_block(simd, "arrive"), wait = simd_new_block(simd, "wait"),
                      hold = simd_new_block(simd, "hold"), leave = simd_new_block(simd, "leave");
    LLVMValueRef bit =
        LLVMBuildShl(builder, simd_i64(simd, 1), LLVMBuildZExt(builder, inside.lane, simd->i64, ""), "");
    LLVMBuildCondBr(builder,
                    LLVMBuildIsNull(builder, LLVMBuildAnd(builder, get(&inside, UNTOLD), bit, ""), ""),
                    arrive, leave);

    LLVMPositionBuilderAtEnd(builder, arrive);
    set_own(&inside, PLACES, place);
    set_own(&inside, OFFERS, LLVMGetParam(function, 3));
    LLVMValueRef places = get(&inside, PLACES),
                 lowest = simd_intrinsic(simd, "llvm.vector.reduce.umin", 1, &places);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, lowest, place, ""), hold, wait);

    LLVMPositionBuilderAtEnd(builder, wait);
    LLVMBuildRet(builder, simd_constant(simd->i1, 0));

    LLVMPositionBuilderAtEnd(builder, hold);
    LLVMValueRef zeros = LLVMConstNull(inside.vector);
    LLVMValueRef first = LLVMBuildInsertElement(builder, zeros, place, simd_i32(simd, 0), "");
    LLVMValueRef is_here = LLVMBuildICmp(builder, LLVMIntEQ, places,
                                         LLVMBuildShuffleVector(builder, first, first, zeros, ""), "");
    set(&inside, PLACES, LLVMBuildSelect(builder, is_here, zeros, places, ""));
    set(&inside, VALUES, get(&inside, OFFERS));
    set(&inside, MEMBERS, as_mask(&inside, is_here));
    set(&inside, UNTOLD, get(&inside, MEMBERS));
    LLVMBuildBr(builder, leave);

    LLVMPositionBuilderAtEnd(builder, leave);
    set(&inside, UNTOLD, LLVMBuildXor(builder, get(&inside, UNTOLD), bit, ""));
    LLVMBuildRet(builder, simd_constant(simd->i1, 1));
    return function;
}

/* ---- The kernel ---- */

static bool is_meeting(LLVMValueRef instruction)
{
    enum primitive primitive = primitive_of(instruction);
    return primitive == PRIMITIVE_BARRIER || primitive >= PRIMITIVE_SUB_GROUP_BARRIER;
}

static void number_places(struct meetings *meetings, const struct flow_level *level)
{
    struct arena *arena = meetings->simd->arena;
    size_t earlier = meetings->places.count;
    LLVMBasicBlockRef last = NULL;
    for (size_t i = 0; i + 1 < level->nodes.count; i++) {
        const struct flow_node *node = level->nodes.items[i];
        if (node->inner) {
            number_places(meetings, node->inner);
            continue;
        }
        last = node->block->ir;
        FOR_EACH_INSTRUCTION (instruction, last)
            if (is_meeting(instruction))
                ARRAY_PUSH(arena, meetings->places, instruction);
    }
    /* The latch is the last node of its loop, since all others lead to it. */
    if (level->loop && meetings->places.count > earlier)
        ARRAY_PUSH(arena, meetings->places, LLVMGetBasicBlockTerminator(last));
}

/* Lane 0 starts first, and marks all lanes as ended. Those that exist then say otherwise, before any meets.
 */
static void join_sub_group(struct meetings *meetings)
{
    struct simd *simd = meetings->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(simd->kernel));
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    LLVMPositionBuilderBefore(builder, start);
    LLVMValueRef id = simd_i64(simd, 0), width = simd_i32(simd, meetings->width);
    for (unsigned d = 3; d-- > 0;)
        id = LLVMBuildAdd(builder, LLVMBuildMul(builder, id, simd_local_size(simd, d), ""),
                          primitive_call(simd, PRIMITIVE_LOCAL_ID, d), "");
    id = LLVMBuildTrunc(builder, id, simd->i32, "");
    meetings->lane = LLVMBuildURem(builder, id, width, "");
    meetings->sub_group_id = LLVMBuildUDiv(builder, id, width, "");
    meetings->record =
        LLVMBuildGEP2(builder, meetings->record_type, primitive_call(simd, PRIMITIVE_LOCAL_BASE, 0),
                      &meetings->sub_group_id, 1, "");

    set(meetings, PLACES,
        LLVMBuildSelect(builder, LLVMBuildIsNull(builder, meetings->lane, ""),
                        LLVMConstAllOnes(meetings->vector), get(meetings, PLACES), ""));
    set_own(meetings, PLACES, simd_i32(simd, RUNNING));
    set(meetings, UNTOLD, simd_i64(simd, 0));
    primitive_call(simd, PRIMITIVE_YIELD, 0);
}

/* Builds the loop that waits for a meeting just before `instruction`. */
static void wait_before(const struct meetings *meetings, LLVMValueRef instruction, size_t place)
{
    struct simd *simd = meetings->simd;
    LLVMBuilderRef builder = simd->builder;
    enum primitive primitive = primitive_of(instruction);
    LLVMBasicBlockRef before = cfg_split_before(instruction), after = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef attempt = LLVMInsertBasicBlockInContext(simd->context, after, "meet"),
                      wait = LLVMInsertBasicBlockInContext(simd->context, after, "wait");
    LLVMPositionBuilderAtEnd(builder, before);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMBuildBr(builder, attempt);

    LLVMPositionBuilderAtEnd(builder, attempt);
    LLVMValueRef offer = primitive >= PRIMITIVE_BALLOT
                             ? LLVMBuildFreeze(builder, LLVMGetOperand(instruction, 1), "")
                             : simd_i32(simd, 0);
    LLVMValueRef arguments[] = {meetings->record, meetings->lane, simd_i32(simd, (int64_t)place),
                                LLVMBuildZExt(builder, offer, simd->i32, "")};
    LLVMBuildCondBr(builder,
                    LLVMBuildCall2(builder, LLVMGlobalGetValueType(meetings->meet), meetings->meet, arguments,
                                   COUNT_OF(arguments), ""),
                    after, wait);

    LLVMPositionBuilderAtEnd(builder, wait);
    primitive_call(simd, PRIMITIVE_YIELD, 0);
    LLVMBuildBr(builder, attempt);
}

/* Returns the value of a primitive whose meeting, if it has one, has just taken place, or NULL if it has
 * none. */
static LLVMValueRef result_of(const struct meetings *meetings, LLVMValueRef call)
{
    struct simd *simd = meetings->simd;
    LLVMBuilderRef builder = simd->builder;
    switch (primitive_of(call)) {
    case PRIMITIVE_SUB_GROUP_ID: return meetings->sub_group_id;
    case PRIMITIVE_LANE:         return meetings->lane;
    case PRIMITIVE_ACTIVE_LANES: return get(meetings, MEMBERS);
    case PRIMITIVE_BALLOT:
        return LLVMBuildAnd(builder, get(meetings, MEMBERS),
                            as_mask(meetings, LLVMBuildIsNotNull(builder, get(meetings, VALUES), "")), "");
    case PRIMITIVE_SHUFFLE: {
        LLVMValueRef from = LLVMBuildAnd(builder, LLVMBuildFreeze(builder, LLVMGetOperand(call, 2), ""),
                                         simd_i32(simd, meetings->width - 1), "");
        return simd_load(simd, simd->i32, element_pointer(meetings, VALUES, from), 4);
    }
    default: return NULL;
    }
}

bool simd_hold_meetings(struct simd *simd)
{
    struct flow flow;
    if (!flow_build(&flow, simd->arena, simd->kernel))
        return false;
    unsigned width = job_sub_group_size(simd->job);
    struct meetings meetings = {simd, width, LLVMVectorType(simd->i32, width),
                                .record_type = record_type(simd)};
    number_places(&meetings, flow.top);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    meetings.meet = define_meet(meetings);
    join_sub_group(&meetings);
    for (size_t i = 0; i < meetings.places.count; i++)
        wait_before(&meetings, meetings.places.items[i], i + 1);

    FOR_EACH_BLOCK (block, simd->kernel)
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMPositionBuilderBefore(simd->builder, instruction);
            LLVMValueRef result = result_of(&meetings, instruction);
            if (result)
                ir_replace(instruction, result);
            else if (LLVMIsAReturnInst(instruction))
                set_own(&meetings, PLACES, simd_i32(simd, ENDED));
        }
    simd->uses_sub_groups = false;
    return true;
}
