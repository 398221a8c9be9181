/* Emits atomic read-modify-write instructions. If the address is uniform, the lanes combine their operands
 * by a prefix scan and make a single update. Otherwise each active lane makes its own. In memory that needs
 * no lock, the inactive lanes of a nearly full vector repeat an active lane's address with an operand that
 * changes nothing, which is faster than a loop over the others.
 *
 *     old = atomic_add(p, x)    =>    old = atomic_add(p, sum of x) + sum of x in earlier lanes */
#include "compiler/pipeline/explain.h"
#include "compiler/simd/emit/access.h"

struct combiner {
    LLVMAtomicRMWBinOp operation;
    LLVMOpcode opcode;
    const char *intrinsic;
    bool starts_from_ones, flips_sign; /* The identity is 0 or all ones, perhaps with its sign bit flipped. */
};

static const struct combiner combiners[] = {
    {LLVMAtomicRMWBinOpAdd, LLVMAdd, NULL, false, false},
    {LLVMAtomicRMWBinOpSub, LLVMAdd, NULL, false, false},
    {LLVMAtomicRMWBinOpOr, LLVMOr, NULL, false, false},
    {LLVMAtomicRMWBinOpXor, LLVMXor, NULL, false, false},
    {LLVMAtomicRMWBinOpAnd, LLVMAnd, NULL, true, false},
    {LLVMAtomicRMWBinOpUMax, LLVMCall, "llvm.umax", false, false},
    {LLVMAtomicRMWBinOpUMin, LLVMCall, "llvm.umin", true, false},
    {LLVMAtomicRMWBinOpMax, LLVMCall, "llvm.smax", false, true},
    {LLVMAtomicRMWBinOpMin, LLVMCall, "llvm.smin", true, true},
};

static LLVMValueRef combine(struct emitter *emitter, const struct combiner *combiner, LLVMValueRef a,
                            LLVMValueRef b)
{
    return combiner->intrinsic ? simd_intrinsic(emitter->simd, combiner->intrinsic, 2, (LLVMValueRef[]){a, b})
                               : LLVMBuildBinOp(emitter->builder, combiner->opcode, a, b, "");
}

static const struct combiner *combiner_of(LLVMValueRef update)
{
    for (size_t i = 0; LLVMIsAAtomicRMWInst(update) && i < COUNT_OF(combiners); i++)
        if (combiners[i].operation == LLVMGetAtomicRMWBinOp(update))
            return &combiners[i];
    return NULL;
}

/* Returns the operand with which an atomicrmw changes nothing, or NULL if there is none. */
static LLVMValueRef identity_of(LLVMValueRef update)
{
    LLVMTypeRef type = LLVMTypeOf(update);
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(update);
    if (operation == LLVMAtomicRMWBinOpFAdd || operation == LLVMAtomicRMWBinOpFSub)
        return LLVMConstReal(type, operation == LLVMAtomicRMWBinOpFAdd ? -0.0 : 0.0);
    const struct combiner *combiner = combiner_of(update);
    if (!combiner)
        return NULL;
    uint64_t bits = combiner->starts_from_ones ? UINT64_MAX : 0;
    if (combiner->flips_sign)
        bits ^= UINT64_C(1) << (LLVMGetIntTypeWidth(type) - 1);
    return simd_constant(type, (int64_t)bits);
}

static LLVMValueRef count_active_lanes(struct emitter *emitter)
{
    return simd_intrinsic(emitter->simd, "llvm.ctpop", 1,
                          (LLVMValueRef[]){mask_bits(emitter, emitter->mask)});
}

static LLVMValueRef shift_up(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef filler,
                             unsigned distance)
{
    int indices[SIMD_MAX_WIDTH];
    for (unsigned i = 0; i < emitter->width; i++)
        indices[i] = (int)(emitter->width + i - distance);
    return build_shuffle(emitter, filler, vector, indices, emitter->width);
}

static LLVMValueRef update_at(struct emitter *emitter, LLVMValueRef update, LLVMValueRef address,
                              LLVMValueRef operand)
{
    LLVMValueRef copy = LLVMInstructionClone(update);
    LLVMSetOperand(copy, 0, address);
    LLVMSetOperand(copy, 1, operand);
    LLVMInsertIntoBuilder(emitter->builder, copy);
    return copy;
}

static LLVMValueRef update_once(struct emitter *emitter, LLVMValueRef update, const struct combiner *combiner)
{
    struct simd *simd = emitter->simd;
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef type = LLVMTypeOf(update);
    LLVMValueRef identity = build_splat(emitter, identity_of(update));
    const struct value *operand = value_of(emitter, LLVMGetOperand(update, 1));
    LLVMValueRef scan = build_blend(emitter, emitter->mask, vector_of(emitter, operand->source), identity);
    for (unsigned distance = 1; distance < emitter->width; distance *= 2)
        scan = combine(emitter, combiner, scan, shift_up(emitter, scan, identity, distance));

    LLVMValueRef total = LLVMBuildExtractElement(builder, scan, simd_i32(simd, emitter->width - 1), "");
    if (combiner->opcode == LLVMAdd && shape_is_uniform(operand->shape)) {
        LLVMValueRef count = count_active_lanes(emitter);
        total =
            LLVMBuildMul(builder, LLVMBuildIntCast2(builder, count, type, false, ""), operand->bases[0], "");
    }
    LLVMValueRef old =
        update_at(emitter, update, value_of(emitter, ir_accessed_pointer(update))->bases[0], total);
    LLVMValueRef earlier = shift_up(emitter, scan, identity, 1);
    if (combiner->operation == LLVMAtomicRMWBinOpSub)
        return LLVMBuildSub(builder, build_splat(emitter, old), earlier, "");
    return combine(emitter, combiner, build_splat(emitter, old), earlier);
}

static LLVMValueRef update_in_loop(const struct access *access)
{
    return emit_scalarised_loop(access->emitter, access->instruction);
}

static LLVMValueRef update_in_every_lane(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    const struct value *operand = value_of(emitter, LLVMGetOperand(access->instruction, 1));
    struct addresses addresses = scattered_addresses(access);
    LLVMValueRef operands = NULL;
    if (!mask_is_full(emitter))
        operands = build_copy_of_lanes(
            emitter, build_blend(emitter, emitter->mask, vector_of(emitter, operand->source),
                                 build_splat(emitter, identity_of(access->instruction))));
    else if (!shape_is_uniform(operand->shape))
        operands = build_copy_of_lanes(emitter, vector_of(emitter, operand->source));
    LLVMValueRef result = LLVMGetPoison(widen_type(emitter, LLVMTypeOf(access->instruction)));
    for (unsigned lane = 0; lane < emitter->width; lane++) {
        LLVMValueRef old =
            update_at(emitter, access->instruction, scattered_address(access, addresses, lane),
                      operands ? build_lane_of_copy(emitter, operands, lane) : operand->bases[0]);
        result = LLVMBuildInsertElement(emitter->builder, result, old, simd_i32(emitter->simd, lane), "");
    }
    return LLVMGetFirstUse(access->instruction) ? result : NULL;
}

static LLVMValueRef update_by_density(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    LLVMValueRef count = count_active_lanes(emitter);
    struct diamond diamond =
        diamond_open(emitter, LLVMBuildICmp(emitter->builder, LLVMIntUGT, count,
                                            simd_constant(LLVMTypeOf(count), emitter->width * 5 / 8), ""));
    diamond_switch(emitter, &diamond, update_in_every_lane(access));
    return diamond_close(emitter, &diamond, update_in_loop(access));
}

LLVMValueRef emit_atomic_update(struct emitter *emitter, LLVMValueRef update)
{
    struct access access = {emitter, update, .pointer = value_of(emitter, ir_accessed_pointer(update))};
    if (shape_is_uniform(access.pointer->shape) && combiner_of(update))
        return update_once(emitter, update, combiner_of(update));
    if (LLVMIsAAtomicCmpXchgInst(update) || emitter->cold || simd_is_marked(update, MARK_RARE) ||
        shape_is_uniform(access.pointer->shape))
        return update_in_loop(&access);
    explain_remark(emitter->simd->job, update, REMARK_LANE_BY_LANE, 0);
    if (mask_is_full(emitter))
        return update_in_every_lane(&access);

    /* A uniform operand would need a copy for this, which makes the code longer and full vectors slower. */
    if (access_is_unshared(update) && identity_of(update) &&
        !shape_is_uniform(shape_of(emitter->analysis, LLVMGetOperand(update, 1))))
        return update_by_density(&access);
    return access_by_fullness(&access, update_in_every_lane, update_in_loop);
}
