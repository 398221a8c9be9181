/* Finds by scalar code which lanes of a full vector pass the comparison of an affine value with a bound. The
 * value is monotonic along a row, so the row's ends tell whether any lane passes, and whether all do. If the
 * bound is a constant, every vector in which any lane passes may even have the same mask.
 *
 *     if (local_id < 4) a;    =>    if (first local_id < 4) a under the constant mask 00001111 */
#include "compiler/simd/emit/emit.h"

/* The comparison `strided predicate bound`. */
struct comparison {
    const struct value *strided, *bound;
    LLVMIntPredicate predicate;
};

/* For each predicate, the one with the opposite outcome and the one for swapped operands. */
static const struct {
    uint8_t negated, swapped;
} predicates[] = {
    [LLVMIntEQ] = {LLVMIntNE, LLVMIntEQ},    [LLVMIntNE] = {LLVMIntEQ, LLVMIntNE},
    [LLVMIntUGT] = {LLVMIntULE, LLVMIntULT}, [LLVMIntUGE] = {LLVMIntULT, LLVMIntULE},
    [LLVMIntULT] = {LLVMIntUGE, LLVMIntUGT}, [LLVMIntULE] = {LLVMIntUGT, LLVMIntUGE},
    [LLVMIntSGT] = {LLVMIntSLE, LLVMIntSLT}, [LLVMIntSGE] = {LLVMIntSLT, LLVMIntSLE},
    [LLVMIntSLT] = {LLVMIntSGE, LLVMIntSGT}, [LLVMIntSLE] = {LLVMIntSGT, LLVMIntSGE},
};

/* Tells whether the ends of a row speak for its other columns. Equality needs consecutive values, and an
 * order needs values that do not wrap. */
static bool is_decided_by_ends(const struct simd *simd, struct shape shape, LLVMIntPredicate predicate)
{
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE)
        return shape.stride == 1;
    uint64_t column_bits = shape_column_bits(simd, shape);
    return (predicate >= LLVMIntSGT ? shape.signed_exact : shape.unsigned_exact) ||
           (column_bits && column_bits <= INT32_MAX);
}

static bool match(struct emitter *emitter, LLVMValueRef condition, bool outcome,
                  struct comparison *comparison)
{
    if (!LLVMIsAICmpInst(condition) || emitter->simd->layout.columns == 1)
        return false;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(condition, 0));
    if (type != emitter->simd->i32 && type != emitter->simd->i64)
        return false;
    const struct value *left = value_of(emitter, LLVMGetOperand(condition, 0)),
                       *right = value_of(emitter, LLVMGetOperand(condition, 1));
    if (left->shape.kind != SHAPE_AFFINE || right->shape.kind != SHAPE_AFFINE ||
        !left->shape.stride == !right->shape.stride)
        return false;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(condition);
    predicate = outcome ? predicate : predicates[predicate].negated;
    *comparison = left->shape.stride ? (struct comparison){left, right, predicate}
                                     : (struct comparison){right, left, predicates[predicate].swapped};
    return is_decided_by_ends(emitter->simd, comparison->strided->shape, comparison->predicate);
}

/* Returns the mask that all vectors have in which any lane passes, or NULL if they may differ. */
static LLVMValueRef constant_mask(struct emitter *emitter, struct comparison comparison)
{
    struct simd *simd = emitter->simd;
    struct shape shape = comparison.strided->shape;
    int64_t constant = 0;
    if (comparison.predicate == LLVMIntNE || shape.stride != 1 || shape.by_row ||
        !shape_column_bits(simd, shape) || !simd_is_constant(comparison.bound->source, &constant))
        return NULL;

    /* Each row starts at a multiple of `columns`, and an order changes its outcome at `limit`. */
    LLVMIntPredicate predicate = comparison.predicate;
    bool changes_above = predicate == LLVMIntULE || predicate == LLVMIntUGT || predicate == LLVMIntSLE ||
                         predicate == LLVMIntSGT;
    uint64_t limit = (uint64_t)constant + changes_above, columns = simd->layout.columns;
    if (predicate != LLVMIntEQ && limit % columns == 0)
        return mask_full(emitter);
    if (predicate != LLVMIntEQ && (limit > columns || (predicate != LLVMIntULT && predicate != LLVMIntULE)))
        return NULL;
    LLVMValueRef lanes[SIMD_MAX_WIDTH];
    for (unsigned lane = 0; lane < emitter->width; lane++)
        lanes[lane] = simd_constant(simd->i1, predicate == LLVMIntEQ ? lane % columns == limit % columns
                                                                     : lane % columns < limit);
    return LLVMConstVector(lanes, emitter->width);
}

static void test_row(struct emitter *emitter, struct comparison comparison, unsigned row,
                     struct bound_test *test)
{
    struct simd *simd = emitter->simd;
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef bound = comparison.bound->bases[row], any = simd_constant(simd->i1, 1),
                 all = simd_constant(simd->i1, 0);
    LLVMTypeRef type = LLVMTypeOf(bound);
    LLVMValueRef first = LLVMBuildTruncOrBitCast(builder, comparison.strided->bases[row], type, "");
    int64_t span = shape_span(simd, comparison.strided->shape);
    if (comparison.predicate == LLVMIntEQ || comparison.predicate == LLVMIntNE) {
        LLVMValueRef has_bound = LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildSub(builder, bound, first, ""),
                                               simd_constant(type, span), "");
        if (comparison.predicate == LLVMIntEQ)
            any = has_bound;
        else
            all = LLVMBuildNot(builder, has_bound, "");
    } else {
        LLVMValueRef last = LLVMBuildAdd(builder, first, simd_constant(type, span), "");
        LLVMIntPredicate predicate = comparison.predicate;
        bool low_passes = predicate == LLVMIntULT || predicate == LLVMIntULE || predicate == LLVMIntSLT ||
                          predicate == LLVMIntSLE;
        bool first_passes_soonest = low_passes == (span > 0);
        any = LLVMBuildICmp(builder, predicate, first_passes_soonest ? first : last, bound, "");
        all = LLVMBuildICmp(builder, predicate, first_passes_soonest ? last : first, bound, "");
    }
    test->any = row ? LLVMBuildOr(builder, test->any, any, "") : any;
    test->all = row ? LLVMBuildAnd(builder, test->all, all, "") : all;
}

struct bound_test emit_bound_test(struct emitter *emitter, LLVMValueRef condition, bool outcome)
{
    struct bound_test test = {0};
    struct comparison comparison;
    if (!match(emitter, condition, outcome, &comparison))
        return test;
    unsigned rows =
        MAX(row_count(emitter, comparison.strided->shape), row_count(emitter, comparison.bound->shape));
    for (unsigned row = 0; row < rows; row++)
        test_row(emitter, comparison, row, &test);
    test.mask = constant_mask(emitter, comparison);
    return test;
}
