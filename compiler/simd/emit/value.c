/* Keeps the forms that each value has in the vector function, and builds widened values, masks and
 * diamonds. */
#include "compiler/simd/emit/emit.h"

enum { MAX_COLD_DEPTH = 8 };

static bool has_parts(const struct emitter *emitter, LLVMTypeRef type)
{
    return type_is_aggregate(type) || (type_is(type, LLVMVectorTypeKind) && !emitter->simd->layout.packed);
}

LLVMTypeRef widen_type(const struct emitter *emitter, LLVMTypeRef type)
{
    if (type_is(type, LLVMVoidTypeKind))
        return type;
    if (!has_parts(emitter, type))
        return LLVMVectorType(type_element(type), type_length(type) * emitter->width);
    if (!type_is(type, LLVMStructTypeKind))
        return LLVMArrayType2(widen_type(emitter, LLVMGetElementType(type)),
                              type_is_aggregate(type) ? type_field_count(type) : type_length(type));

    unsigned count = type_field_count(type);
    LLVMTypeRef *fields = ARENA_NEW(emitter->simd->arena, LLVMTypeRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        fields[i] = widen_type(emitter, type_field(type, i));
    return LLVMStructTypeInContext(emitter->simd->context, fields, count, false);
}

/* ---- Building blocks ---- */

LLVMValueRef build_shuffle(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, const int *indices,
                           unsigned count)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef *constants = ARENA_NEW(simd->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        constants[i] = indices[i] < 0 ? LLVMGetPoison(simd->i32) : simd_i32(simd, indices[i]);
    return LLVMBuildShuffleVector(emitter->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(constants, count), "");
}

LLVMValueRef build_concatenation(struct emitter *emitter, const LLVMValueRef *parts, unsigned count)
{
    if (count == 1)
        return parts[0];
    unsigned half = power_of_two_ceiling(count) / 2;
    LLVMValueRef low = build_concatenation(emitter, parts, half),
                 high = build_concatenation(emitter, parts + half, count - half);
    unsigned length = type_length(LLVMTypeOf(low)), high_length = type_length(LLVMTypeOf(high));
    int *indices = ARENA_NEW(emitter->simd->arena, int, 2 * (size_t)length);
    for (unsigned i = 0; i < length; i++)
        indices[i] = i < high_length ? (int)i : -1;
    if (high_length < length)
        high = build_shuffle(emitter, high, NULL, indices, length);
    for (unsigned i = 0; i < 2 * length; i++)
        indices[i] = (int)i;
    return build_shuffle(emitter, low, high, indices, 2 * length);
}

static LLVMValueRef part_of(struct emitter *emitter, LLVMValueRef scalar, unsigned index)
{
    if (type_is_aggregate(LLVMTypeOf(scalar)))
        return LLVMBuildExtractValue(emitter->builder, scalar, index, "");
    return LLVMBuildExtractElement(emitter->builder, scalar, simd_i32(emitter->simd, index), "");
}

/* Builds a mask from one condition for each row. It uses integers, since LLVM would insert bit after bit. */
static LLVMValueRef mask_from_rows(struct emitter *emitter, const LLVMValueRef *conditions, unsigned count)
{
    LLVMTypeRef type = LLVMIntTypeInContext(emitter->simd->context, emitter->width);
    LLVMValueRef none = LLVMConstNull(type), bits = none;
    for (unsigned row = 0, columns = emitter->width / count; row < count; row++) {
        LLVMValueRef lanes = simd_constant(type, (int64_t)(UINT64_MAX >> (64 - columns) << row * columns));
        LLVMValueRef condition = LLVMBuildFreeze(emitter->builder, conditions[row], "");
        bits = LLVMBuildOr(emitter->builder, LLVMBuildSelect(emitter->builder, condition, lanes, none, ""),
                           bits, "");
    }
    return LLVMBuildBitCast(emitter->builder, bits, LLVMTypeOf(mask_full(emitter)), "");
}

LLVMValueRef build_from_rows(struct emitter *emitter, const LLVMValueRef *scalars, unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(scalars[0]), widened = widen_type(emitter, type);
    LLVMValueRef result = LLVMGetPoison(widened), parts[SIMD_MAX_ROWS];
    if (type == emitter->simd->i1 && (count > 1 || !LLVMIsConstant(scalars[0])))
        return mask_from_rows(emitter, scalars, count);
    if (has_parts(emitter, type)) {
        for (unsigned i = 0; i < type_field_count(widened); i++) {
            for (unsigned row = 0; row < count; row++)
                parts[row] = part_of(emitter, scalars[row], i);
            result =
                LLVMBuildInsertValue(emitter->builder, result, build_from_rows(emitter, parts, count), i, "");
        }
        return result;
    }

    for (unsigned row = 0; row < count; row++) {
        LLVMValueRef one = scalars[row];
        if (!type_is(type, LLVMVectorTypeKind))
            one = LLVMBuildInsertElement(emitter->builder, LLVMGetPoison(LLVMVectorType(type, 1)), one,
                                         simd_i64(emitter->simd, 0), "");
        parts[row] = build_repeated(emitter, one, 1, emitter->width / count);
    }
    return build_concatenation(emitter, parts, count);
}

LLVMValueRef build_splat(struct emitter *emitter, LLVMValueRef scalar)
{
    return build_from_rows(emitter, &scalar, 1);
}

LLVMValueRef build_blend(struct emitter *emitter, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b)
{
    if (!type_is_aggregate(LLVMTypeOf(a))) {
        if (type_is(LLVMTypeOf(condition), LLVMVectorTypeKind))
            condition = build_repeated(emitter, condition,
                                       type_length(LLVMTypeOf(a)) / type_length(LLVMTypeOf(condition)), 1);
        return LLVMBuildSelect(emitter->builder, condition, a, b, "");
    }
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(a));
    for (unsigned i = 0; i < type_field_count(LLVMTypeOf(a)); i++)
        result = LLVMBuildInsertValue(
            emitter->builder, result,
            build_blend(emitter, condition, part_of(emitter, a, i), part_of(emitter, b, i)), i, "");
    return result;
}

LLVMValueRef build_lane(struct emitter *emitter, LLVMValueRef widened, LLVMTypeRef type, LLVMValueRef lane)
{
    bool is_vector = type_is(type, LLVMVectorTypeKind);
    if (!is_vector && !type_is_aggregate(type))
        return LLVMBuildExtractElement(emitter->builder, widened, lane, "");
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < (is_vector ? type_length(type) : type_field_count(type)); i++) {
        LLVMValueRef part =
            build_lane(emitter, build_component(emitter, widened, i), type_field(type, i), lane);
        result = is_vector
                     ? LLVMBuildInsertElement(emitter->builder, result, part, simd_i32(emitter->simd, i), "")
                     : LLVMBuildInsertValue(emitter->builder, result, part, i, "");
    }
    return result;
}

/* ---- Values ---- */

struct value *value_define(struct emitter *emitter, LLVMValueRef source)
{
    struct value *value = ARENA_NEW(emitter->simd->arena, struct value, 1);
    *value = (struct value){source, shape_of(emitter->analysis, source),
                            .home = LLVMGetInsertBlock(emitter->builder)};
    map_put(&emitter->values, source, value);
    return value;
}

void value_fill_rows(const struct emitter *emitter, struct value *value)
{
    for (unsigned row = row_count(emitter, value->shape); row < emitter->simd->layout.rows; row++)
        value->bases[row] = value->bases[0];
}

struct value *value_of(struct emitter *emitter, LLVMValueRef source)
{
    struct value *value = map_get(&emitter->values, source);
    if (!value) {
        /* Instructions are emitted before their uses, so only constants and the like are new here. */
        WEFT_ASSERT(!LLVMIsAInstruction(source) && !LLVMIsAArgument(source));
        value = value_define(emitter, source);
        value->home = LLVMGetEntryBasicBlock(simd_current_function(emitter->simd));
        value->bases[0] = source;
        value_fill_rows(emitter, value);
    }
    return value;
}

LLVMTypeRef base_type(const struct emitter *emitter, LLVMValueRef source)
{
    LLVMTypeRef type = LLVMTypeOf(source);
    return shape_of(emitter->analysis, source).stride && type_is(type, LLVMIntegerTypeKind)
               ? emitter->simd->i64
               : type;
}

static LLVMValueRef vector_from_bases(struct emitter *emitter, const struct value *value)
{
    struct simd *simd = emitter->simd;
    LLVMTypeRef type = LLVMTypeOf(value->source);
    unsigned rows = row_count(emitter, value->shape);
    if (!value->shape.stride)
        return build_from_rows(emitter, value->bases, rows);

    bool is_pointer = type_is(type, LLVMPointerTypeKind);
    LLVMValueRef bases[SIMD_MAX_ROWS] = {0}, steps[SIMD_MAX_WIDTH];
    for (unsigned row = 0; row < rows; row++)
        bases[row] = LLVMBuildTruncOrBitCast(emitter->builder, value->bases[row], type, "");
    for (unsigned lane = 0; lane < emitter->width; lane++)
        steps[lane] =
            simd_constant(is_pointer ? simd->i64 : type, value->shape.stride * (lane % simd->layout.columns));
    LLVMValueRef vector = build_from_rows(emitter, bases, rows),
                 step = LLVMConstVector(steps, emitter->width);
    return is_pointer ? simd_offset_pointer(simd, vector, step)
                      : LLVMBuildAdd(emitter->builder, vector, step, "");
}

static LLVMValueRef build_vector(struct emitter *emitter, const struct value *value)
{
    return value->shape.kind == SHAPE_AFFINE ? vector_from_bases(emitter, value)
                                             : emit_widened(emitter, value->source);
}

/* Tells whether a value's vector can be built from existing ones with at most `budget` instructions. */
static bool is_quickly_built(struct emitter *emitter, const struct value *value, unsigned *budget)
{
    if (value->vector || value->shape.kind == SHAPE_AFFINE)
        return true;
    if (!*budget)
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value->source); i++)
        if (!is_quickly_built(emitter, value_of(emitter, LLVMGetOperand(value->source, i)), budget))
            return false;
    return true;
}

/* A vector is normally built once, in the value's home block, which dominates all uses. Cold code builds a
 * cheap one for itself instead, so that the hot path does not pay for it. */
LLVMValueRef vector_of(struct emitter *emitter, LLVMValueRef source)
{
    struct value *value = value_of(emitter, source);
    if (value->vector)
        return value->vector;
    unsigned budget = MAX_COLD_DEPTH;
    if (emitter->cold && is_quickly_built(emitter, value, &budget))
        return build_vector(emitter, value);

    /* Only the current block has to be remembered, because the builder is always at the end of a block, or
     * just before its terminator when this function has called itself. */
    LLVMBasicBlockRef block = LLVMGetInsertBlock(emitter->builder);
    bool was_cold = emitter->cold;
    emitter->cold = false;
    simd_position_at_end(emitter->simd, value->home);
    value->vector = build_vector(emitter, value);
    simd_position_at_end(emitter->simd, block);
    emitter->cold = was_cold;
    return value->vector;
}

/* ---- Masks ---- */

LLVMValueRef mask_full(const struct emitter *emitter)
{
    return LLVMConstAllOnes(LLVMVectorType(emitter->simd->i1, emitter->width));
}

LLVMValueRef mask_bits(struct emitter *emitter, LLVMValueRef mask)
{
    LLVMTypeRef type = LLVMIntTypeInContext(emitter->simd->context, type_length(LLVMTypeOf(mask)));
    return LLVMBuildBitCast(emitter->builder, mask, type, "");
}

LLVMValueRef mask_any(struct emitter *emitter, LLVMValueRef mask)
{
    return LLVMBuildIsNotNull(emitter->builder, mask_bits(emitter, mask), "");
}

LLVMValueRef mask_all(struct emitter *emitter, LLVMValueRef mask)
{
    LLVMValueRef bits = mask_bits(emitter, mask);
    return LLVMBuildICmp(emitter->builder, LLVMIntEQ, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), "");
}

LLVMValueRef mask_and(struct emitter *emitter, LLVMValueRef mask, LLVMValueRef condition)
{
    if (mask == mask_full(emitter))
        return condition;
    return LLVMBuildSelect(emitter->builder, mask, condition, LLVMConstNull(LLVMTypeOf(mask)), "");
}

/* ---- Diamonds ---- */

struct diamond diamond_open(struct emitter *emitter, LLVMValueRef condition)
{
    LLVMBasicBlockRef expected = simd_new_block(emitter->simd, "");
    struct diamond diamond = {simd_new_block(emitter->simd, "rare"), simd_new_block(emitter->simd, ""),
                              .was_cold = emitter->cold};
    simd_expect(LLVMBuildCondBr(emitter->builder, condition, expected, diamond.other));
    LLVMPositionBuilderAtEnd(emitter->builder, expected);
    return diamond;
}

void diamond_switch(struct emitter *emitter, struct diamond *diamond, LLVMValueRef result)
{
    diamond->first_result = result;
    diamond->from = LLVMGetInsertBlock(emitter->builder);
    LLVMBuildBr(emitter->builder, diamond->after);
    LLVMPositionBuilderAtEnd(emitter->builder, diamond->other);
    emitter->cold = true;
}

LLVMValueRef diamond_close(struct emitter *emitter, struct diamond *diamond, LLVMValueRef result)
{
    LLVMBasicBlockRef sources[] = {diamond->from, LLVMGetInsertBlock(emitter->builder)};
    LLVMBuildBr(emitter->builder, diamond->after);
    LLVMPositionBuilderAtEnd(emitter->builder, diamond->after);
    emitter->cold = diamond->was_cold;
    if (!result)
        return NULL;
    LLVMValueRef phi = LLVMBuildPhi(emitter->builder, LLVMTypeOf(result), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){diamond->first_result, result}, sources, 2);
    return phi;
}
