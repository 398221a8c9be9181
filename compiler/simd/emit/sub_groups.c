/* Emits the primitives by which the lanes of a sub-group exchange values. A sub-group is one vector. */
#include "compiler/simd/emit/emit.h"

static LLVMValueRef as_members(struct emitter *emitter, LLVMValueRef mask)
{
    return LLVMBuildZExtOrBitCast(emitter->builder, mask_bits(emitter, mask), emitter->simd->i64, "");
}

/* Each permute_* function returns the vector whose element n is element lanes[n] of `vector`. */

/* LLVM turns these extracts and inserts into one permutation if the vector fits a register. */
static LLVMValueRef permute_elements(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef lanes)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(vector));
    for (unsigned i = 0; i < emitter->width; i++) {
        LLVMValueRef lane = simd_i32(emitter->simd, i),
                     source = LLVMBuildExtractElement(builder, lanes, lane, "");
        result = LLVMBuildInsertElement(builder, result, LLVMBuildExtractElement(builder, vector, source, ""),
                                        lane, "");
    }
    return result;
}

/* Permutes each half of the vector, down to single registers, and selects between the results. `lanes` is
 * one register. */
static LLVMValueRef permute_halves(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef lanes)
{
    LLVMBuilderRef builder = emitter->builder;
    unsigned half = type_length(LLVMTypeOf(vector)) / 2, native = type_length(LLVMTypeOf(lanes));
    if (half < native)
        return ir_call_intrinsic(builder, emitter->simd->machine.permute, NULL, 0,
                                 (LLVMValueRef[]){vector, lanes}, 2);
    LLVMValueRef low = permute_halves(emitter, build_slice(emitter, vector, 0, half), lanes);
    LLVMValueRef high = permute_halves(emitter, build_slice(emitter, vector, half, half), lanes);
    LLVMValueRef bit = build_slice(emitter, build_splat(emitter, simd_i32(emitter->simd, half)), 0, native);
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, LLVMBuildAnd(builder, lanes, bit, ""), ""), low,
                           high, "");
}

static LLVMValueRef permute_registers(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef lanes)
{
    unsigned native = emitter->simd->machine.vector_bits / 32, count = emitter->width / native;
    LLVMValueRef parts[SIMD_MAX_WIDTH];
    for (unsigned i = 0; i < count; i++)
        parts[i] = permute_halves(emitter, vector, build_slice(emitter, lanes, i * native, native));
    return build_concatenation(emitter, parts, count);
}

/* A loop replaces each index by its element, which keeps the code short however wide the vector is. */
static LLVMValueRef permute_in_memory(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef lanes)
{
    struct simd *simd = emitter->simd;
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef table = build_copy_of_lanes(emitter, vector), results = build_copy_of_lanes(emitter, lanes);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder), loop = simd_new_block(simd, "permute"),
                      after = simd_new_block(simd, "");
    LLVMBuildBr(builder, loop);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef lane = LLVMBuildPhi(builder, simd->i32, "");
    LLVMValueRef result = LLVMBuildGEP2(builder, simd->i32, results, &lane, 1, "");
    LLVMValueRef index = LLVMBuildLoad2(builder, simd->i32, result, "");
    LLVMValueRef element = LLVMBuildGEP2(builder, simd->i32, table, &index, 1, "");
    LLVMBuildStore(builder, LLVMBuildLoad2(builder, simd->i32, element, ""), result);
    LLVMValueRef next = LLVMBuildAdd(builder, lane, simd_i32(simd, 1), "");
    LLVMAddIncoming(lane, (LLVMValueRef[]){simd_i32(simd, 0), next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMValueRef continues = LLVMBuildICmp(builder, LLVMIntNE, next, simd_i32(simd, emitter->width), "");
    ir_hint_loop(LLVMBuildCondBr(builder, continues, loop, after),
                 ir_hint(simd->context, "llvm.loop.unroll.disable", NULL), NULL);

    LLVMPositionBuilderAtEnd(builder, after);
    return simd_load(simd, LLVMTypeOf(vector), results, sizeof(uint32_t));
}

static LLVMValueRef permute_by_target(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef lanes)
{
    struct simd *simd = emitter->simd;
    LLVMTypeRef words = LLVMTypeOf(vector),
                type = LLVMFunctionType(words, (LLVMTypeRef[]){words, words}, 2, false);
    const char *name = arena_print(simd->arena, PERMUTE_PREFIX "%u", emitter->width);
    LLVMValueRef function = LLVMGetNamedFunction(simd->job->ir, name);
    return LLVMBuildCall2(emitter->builder, type, function ? function : simd_declare_pure(simd, name, type),
                          (LLVMValueRef[]){vector, lanes}, 2, "");
}

static bool is_often_broadcast(LLVMValueRef value)
{
    enum { MANY_BROADCASTS = 4 };
    unsigned count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && count < MANY_BROADCASTS; use = LLVMGetNextUse(use))
        count += primitive_of(LLVMGetUser(use)) == PRIMITIVE_SHUFFLE &&
                 LLVMIsConstant(LLVMGetOperand(LLVMGetUser(use), 2));
    return count == MANY_BROADCASTS;
}

/* Reads one lane of a shuffle's value from a copy on the stack, which later shuffles share. The load is
 * volatile, since LLVM would otherwise merge equal broadcasts, and spill the vector of each. */
static LLVMValueRef load_from_copy(struct emitter *emitter, LLVMValueRef call, unsigned lane)
{
    LLVMValueRef source = LLVMGetOperand(call, 1);
    struct value *value = value_of(emitter, source);
    if (LLVMIsABitCastInst(source) && type_is(LLVMTypeOf(LLVMGetOperand(source, 0)), LLVMFloatTypeKind))
        source = LLVMGetOperand(source, 0);
    if (!value->copy || !memory_is_unchanged(value->copy_reader, call))
        value->copy =
            build_copy_of_lanes(emitter, LLVMBuildFreeze(emitter->builder, vector_of(emitter, source), ""));
    value->copy_reader = call;
    LLVMValueRef load = build_lane_of_copy(emitter, value->copy, lane);
    LLVMSetVolatile(load, true);
    return LLVMBuildBitCast(emitter->builder, load, LLVMTypeOf(call), "");
}

static LLVMValueRef shuffle(struct emitter *emitter, LLVMValueRef call)
{
    struct simd *simd = emitter->simd;
    LLVMBuilderRef builder = emitter->builder;
    const struct value *value = value_of(emitter, LLVMGetOperand(call, 1)),
                       *from = value_of(emitter, LLVMGetOperand(call, 2));
    if (shape_is_uniform(value->shape))
        return value->bases[0];

    LLVMValueRef vector = LLVMBuildFreeze(builder, vector_of(emitter, value->source), ""),
                 last = simd_i32(simd, emitter->width - 1);
    if (shape_is_uniform(from->shape)) {
        /* A broadcast from memory is free as an operand, where one from a register takes an instruction. */
        LLVMValueRef lane = LLVMBuildAnd(builder, from->bases[0], last, "");
        LLVMValueRef loaded =
            LLVMIsConstant(lane) ? emit_load_of_lane(emitter, value->source, call, lane) : NULL;
        if (!loaded && !simd->layout.packed && LLVMIsAConstantInt(lane) && is_often_broadcast(value->source))
            loaded = load_from_copy(emitter, call, LLVMConstIntGetZExtValue(lane));
        return loaded ? loaded : LLVMBuildExtractElement(builder, vector, lane, "");
    }
    LLVMValueRef lanes = vector_of(emitter, from->source);
    bool is_constant = LLVMIsAConstantDataVector(lanes);
    lanes = LLVMBuildAnd(builder, is_constant ? lanes : LLVMBuildFreeze(builder, lanes, ""),
                         build_splat(emitter, last), "");
    if (is_constant)
        return LLVMBuildShuffleVector(builder, vector, LLVMGetPoison(LLVMTypeOf(vector)), lanes, "");
    if (simd->machine.lowers_permutations)
        return permute_by_target(emitter, vector, lanes);
    if (emitter->width <= simd->machine.vector_bits / 32)
        return permute_elements(emitter, vector, lanes);
    return simd->machine.permute ? permute_registers(emitter, vector, lanes)
                                 : permute_in_memory(emitter, vector, lanes);
}

LLVMValueRef emit_sub_group_primitive(struct emitter *emitter, LLVMValueRef call)
{
    switch (primitive_of(call)) {
    case PRIMITIVE_ACTIVE_LANES: return as_members(emitter, emitter->mask);
    case PRIMITIVE_BALLOT:       {
        LLVMValueRef votes =
            LLVMBuildFreeze(emitter->builder, vector_of(emitter, LLVMGetOperand(call, 1)), "");
        return as_members(emitter, mask_and(emitter, emitter->mask, votes));
    }
    default: return shuffle(emitter, call);
    }
}
