/* Accesses with an address of its own for each lane: gathers and scatters where the processor has them, from
 * one base with offsets of 32 bits where those are sure to reach. */
#include "compiler/simd/emit/access.h"

/* base + offsets * scale, or `base` alone as a vector of pointers. */
struct addresses {
    LLVMValueRef base, offsets;
    int64_t scale;
};

/* The bytes that the index adds, modulo 2^32 and divided by `unit`. */
static LLVMValueRef narrow_term(struct emitter *emitter, struct offset_term term, int64_t unit)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef index = LLVMBuildIntCast2(emitter->builder, vector_of(emitter, term.index),
                                           widen_type(emitter, simd->i32), true, "");
    return LLVMBuildMul(emitter->builder, index, build_splat(emitter, simd_i32(simd, term.scale / unit)), "");
}

/* What a uniform index adds goes to the base if that is sure to stay in its object. */
static bool split_into_terms(struct emitter *emitter, LLVMValueRef pointer, struct offset_sum *sum,
                             LLVMValueRef *root)
{
    while (!shape_is_uniform(shape_of(emitter->analysis, pointer))) {
        if (LLVMIsAGetElementPtrInst(pointer))
            offset_sum_add(emitter->simd, sum, pointer);
        else if (!LLVMIsAAddrSpaceCastInst(pointer))
            return false;
        pointer = LLVMGetOperand(pointer, 0);
    }
    for (; LLVMIsAGetElementPtrInst(pointer) && !LLVMIsInBounds(pointer);
         pointer = LLVMGetOperand(pointer, 0))
        offset_sum_add(emitter->simd, sum, pointer);
    *root = pointer;
    return true;
}

static struct addresses find_addresses(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    struct offset_sum sum = {0};
    LLVMValueRef root = NULL;
    if (!(access->pointer->shape.small || access->is_private) ||
        !split_into_terms(emitter, access->pointer->source, &sum, &root) ||
        sum.constant != (int16_t)sum.constant)
        return (struct addresses){vector_of(emitter, access->pointer->source), NULL, 1};

    struct addresses addresses = {
        simd_offset_pointer(simd, value_of(emitter, root)->bases[0], simd_i64(simd, sum.constant)), NULL, 8};
    for (size_t i = 0; i < sum.terms.count; i++)
        while (sum.terms.items[i].scale % addresses.scale)
            addresses.scale /= 2;
    for (size_t i = 0; i < sum.terms.count; i++) {
        LLVMValueRef term = narrow_term(emitter, sum.terms.items[i], addresses.scale);
        addresses.offsets = i ? LLVMBuildAdd(emitter->builder, addresses.offsets, term, "") : term;
    }
    return addresses;
}

static LLVMValueRef pointers_to(struct emitter *emitter, struct addresses addresses, unsigned offset)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef base = simd_offset_pointer(simd, addresses.base, simd_i64(simd, offset));
    if (!addresses.offsets)
        return base;
    return LLVMBuildGEP2(emitter->builder, LLVMIntTypeInContext(simd->context, 8 * addresses.scale), base,
                         &addresses.offsets, 1, "");
}

/* Gathers the aligned word that holds each element, which cannot cross into another page. */
static LLVMValueRef gather_from_words(const struct access *access, struct addresses addresses,
                                      unsigned offset)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef words = widen_type(emitter, simd->i32);
    LLVMValueRef base = simd_offset_pointer(simd, addresses.base, simd_i64(simd, offset));
    LLVMValueRef three = build_splat(emitter, simd_i32(simd, 3)), within = NULL, pointers = NULL;
    if (addresses.offsets) {
        LLVMValueRef excess =
            LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, base, simd->i32, ""), simd_i32(simd, 3), "");
        LLVMValueRef bytes = LLVMBuildMul(builder, addresses.offsets,
                                          build_splat(emitter, simd_i32(simd, addresses.scale)), "");
        bytes = LLVMBuildAdd(builder, bytes, build_splat(emitter, excess), "");
        within = LLVMBuildAnd(builder, bytes, three, "");
        pointers =
            simd_offset_pointer(simd, simd_offset_pointer(simd, base, LLVMBuildNeg(builder, excess, "")),
                                LLVMBuildXor(builder, bytes, within, ""));
    } else {
        within = LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, base, words, ""), three, "");
        pointers = simd_offset_pointer(simd, base, LLVMBuildNeg(builder, within, ""));
    }
    LLVMValueRef word =
        access_call_masked(access, "llvm.masked.gather", words, pointers, emitter->mask, NULL);
    word = LLVMBuildLShr(builder, word, LLVMBuildShl(builder, within, three, ""), "");
    LLVMValueRef bits = LLVMBuildTrunc(
        builder, word, widen_type(emitter, LLVMIntTypeInContext(simd->context, 8 * access->element_size)),
        "");
    return LLVMBuildBitCast(builder, bits, widen_type(emitter, access->element), "");
}

static bool has_instruction(const struct access *access)
{
    const struct simd_machine *machine = &access->emitter->simd->machine;
    if (access->is_store)
        return machine->has_mask_registers && access->element_size >= 4;
    return machine->has_gathers && (access->element_size >= 4 || access->alignment == access->element_size);
}

static void access_lane_by_lane(struct access *access)
{
    struct emitter *emitter = access->emitter;
    LLVMValueRef loaded = mask_is_full(emitter) && !emitter->cold
                              ? emit_in_every_lane(emitter, access->instruction)
                              : emit_lane_by_lane(emitter, access->instruction);
    if (access->is_store)
        return;
    loaded = loaded ? build_bit_cast(emitter, loaded, LLVMTypeOf(access->instruction), access->type)
                    : LLVMGetPoison(widen_type(emitter, access->type));
    for (unsigned i = 0; i < access->count; i++)
        access->components[i] = build_component(emitter, loaded, i);
}

void scattered_access(struct access *access)
{
    struct emitter *emitter = access->emitter;
    if (!has_instruction(access)) {
        access_lane_by_lane(access);
        return;
    }
    struct addresses addresses = find_addresses(access);
    LLVMTypeRef type = widen_type(emitter, access->element);
    for (unsigned i = 0; i < access->count; i++) {
        unsigned offset = i * access->element_size;
        if (access->is_store)
            access_call_masked(access, "llvm.masked.scatter", type, pointers_to(emitter, addresses, offset),
                               emitter->mask, access->components[i]);
        else if (access->element_size < 4)
            access->components[i] = gather_from_words(access, addresses, offset);
        else
            access->components[i] =
                access_call_masked(access, "llvm.masked.gather", type,
                                   pointers_to(emitter, addresses, offset), emitter->mask, NULL);
    }
}
