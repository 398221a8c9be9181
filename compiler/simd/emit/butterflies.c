/* Emits butterfly accesses. The high bits that an exclusive or flips choose a register's worth of memory, and
 * the low bits permute it. The permutation is its own inverse, so it serves loads, stores and their masks.
 *
 *     load a[id ^ d]    =>    permute(load a[first id ^ (d & ~15)], lane ^ (d & 15)) */
#include "compiler/simd/emit/access.h"
#include "compiler/targets/cpu/cpu.h"

/* One access, cut into registers of 32-bit words. */
struct exchange {
    const struct access *access;
    struct emitter *emitter;
    const struct butterfly *butterfly;
    unsigned size, words, lanes; /* The bytes of a lane, and the words and the lanes of a register. */
    LLVMTypeRef type;            /* That of a register. */
    LLVMValueRef order;          /* The permutation of a register's words. */
    bool is_unshared;            /* All the memory exists and only this thread sees it. */
};

static LLVMValueRef uniform(const struct exchange *exchange, LLVMValueRef value)
{
    return value_of(exchange->emitter, value)->bases[0];
}

static LLVMValueRef build_order(const struct exchange *exchange)
{
    struct simd *simd = exchange->emitter->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef flipped = uniform(exchange, exchange->butterfly->flipped), positions[SIMD_MAX_WIDTH];
    flipped = LLVMBuildMul(builder, LLVMBuildIntCast2(builder, flipped, simd->i32, false, ""),
                           simd_i32(simd, exchange->size / 4), "");
    flipped = LLVMBuildAnd(builder, flipped, simd_i32(simd, exchange->words - 1), "");
    flipped = LLVMBuildBitCast(builder, flipped, LLVMVectorType(simd->i32, 1), "");
    for (unsigned i = 0; i < exchange->words; i++)
        positions[i] = simd_i32(simd, i);
    return LLVMBuildXor(builder, build_repeated(exchange->emitter, flipped, 1, exchange->words),
                        LLVMConstVector(positions, exchange->words), "");
}

static LLVMValueRef permute(const struct exchange *exchange, LLVMValueRef words)
{
    struct simd *simd = exchange->emitter->simd;
    return ir_call_intrinsic(simd->builder, simd->machine.permute, NULL, 0,
                             (LLVMValueRef[]){words, exchange->order}, 2);
}

static LLVMValueRef add_term(struct simd *simd, LLVMValueRef pointer, LLVMValueRef index, bool is_signed,
                             int64_t scale)
{
    index = LLVMBuildIntCast2(simd->builder, index, simd->i64, is_signed, "");
    return simd_offset_pointer(simd, pointer, LLVMBuildMul(simd->builder, index, simd_i64(simd, scale), ""));
}

/* Builds the address of the memory that the lanes of register `n` reach. */
static LLVMValueRef register_address(const struct exchange *exchange, unsigned n)
{
    const struct butterfly *butterfly = exchange->butterfly;
    struct simd *simd = exchange->emitter->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef address = simd_offset_pointer(simd, uniform(exchange, butterfly->root),
                                               simd_i64(simd, butterfly->sum.constant));
    for (size_t i = 0; i < butterfly->sum.terms.count; i++)
        address = add_term(simd, address, uniform(exchange, butterfly->sum.terms.items[i].index), true,
                           butterfly->sum.terms.items[i].scale);
    LLVMTypeRef type = LLVMTypeOf(butterfly->ids);
    LLVMValueRef first = LLVMBuildTruncOrBitCast(builder, uniform(exchange, butterfly->ids), type, "");
    first = LLVMBuildAdd(builder, first, simd_constant(type, (int64_t)n * exchange->lanes), "");
    LLVMValueRef high = LLVMBuildAnd(builder, uniform(exchange, butterfly->flipped),
                                     simd_constant(type, -(int64_t)exchange->lanes), "");
    return add_term(simd, address, LLVMBuildXor(builder, first, high, ""), butterfly->is_signed,
                    exchange->size);
}

/* Loads register `n`, or stores `value` to it. Both are in the order of the lanes. */
static LLVMValueRef access_register(const struct exchange *exchange, unsigned n, LLVMValueRef value)
{
    const struct access *access = exchange->access;
    struct emitter *emitter = exchange->emitter;
    LLVMValueRef address = register_address(exchange, n), mask = NULL;
    if (!mask_is_full(emitter))
        mask =
            build_repeated(emitter, build_slice(emitter, emitter->mask, n * exchange->lanes, exchange->lanes),
                           exchange->size / 4, 1);
    if (mask && value && exchange->is_unshared)
        value = build_blend(emitter, mask, value,
                            permute(exchange, access_plainly(access, exchange->type, address, NULL)));
    value = value ? permute(exchange, value) : NULL;
    LLVMValueRef result = NULL;
    if (mask && !exchange->is_unshared) {
        mask = permute(exchange, LLVMBuildSExt(emitter->builder, mask, exchange->type, ""));
        mask = LLVMBuildICmp(emitter->builder, LLVMIntSLT, mask, LLVMConstNull(exchange->type), "");
        result = access_masked(access, exchange->type, address, mask, value);
    } else {
        result = access_plainly(access, exchange->type, address, value);
    }
    return value ? NULL : permute(exchange, result);
}

LLVMValueRef butterfly_access(const struct access *access, const struct butterfly *butterfly)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    unsigned size = access->count * access->element_size, words = simd->machine.vector_bits / 32;
    struct exchange exchange = {
        access, emitter, butterfly, size, words, 4 * words / size, .type = LLVMVectorType(simd->i32, words)};
    exchange.order = build_order(&exchange);
    exchange.is_unshared =
        ir_space_of(access->pointer->source) == SPACE_LOCAL && size * emitter->width <= CPU_WORKSPACE_SLACK;

    unsigned count = emitter->width / exchange.lanes;
    LLVMValueRef pieces[MAX_COMPONENTS], registers[SIMD_MAX_WIDTH], all = NULL;
    if (access->stored) {
        /* The permutation would spread the poison of an inactive lane to the whole register. */
        build_pieces(emitter, LLVMBuildFreeze(emitter->builder, access->stored, ""), pieces);
        all = LLVMBuildBitCast(emitter->builder, build_concatenation(emitter, pieces, access->count),
                               LLVMVectorType(simd->i32, count * words), "");
    }
    for (unsigned n = 0; n < count; n++)
        registers[n] =
            access_register(&exchange, n, all ? build_slice(emitter, all, n * words, words) : NULL);
    if (access->stored)
        return NULL;
    all = LLVMBuildBitCast(emitter->builder, build_concatenation(emitter, registers, count),
                           LLVMVectorType(access->element, access->count * emitter->width), "");
    for (unsigned i = 0; i < access->count; i++)
        pieces[i] = build_slice(emitter, all, i * emitter->width, emitter->width);
    return build_from_pieces(emitter, access->type, pieces);
}
