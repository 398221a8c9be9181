/* Emits accesses in which each lane has its own address: as gathers and scatters where the machine has
 * fast ones, and otherwise as one scalar access for each lane. Addresses in a small object are one base
 * and 32-bit offsets. */
#include "compiler/simd/emit/access.h"

/* A function gets about this many accesses of single lanes in straight code. */
enum { MOST_LANE_ACCESSES = 2048 };

/* After this many stores in cold code, a function gets scatters, even where those are slow. */
enum { MOST_COLD_LOOPS = 8 };

bool lane_accesses_exceed_budget(const struct emitter *emitter)
{
    return emitter->lane_accesses > job_budget(emitter->simd->job, MOST_LANE_ACCESSES);
}

/* Builds the byte offset that a term adds, divided by `unit` and modulo 2^32. */
static LLVMValueRef narrow_term(struct emitter *emitter, struct offset_term term, int64_t unit)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef index = LLVMBuildIntCast2(emitter->builder, vector_of(emitter, term.index),
                                           widen_type(emitter, simd->i32), true, "");
    return LLVMBuildMul(emitter->builder, index, build_splat(emitter, simd_i32(simd, term.scale / unit)), "");
}

/* Splits a pointer into a uniform root and a sum of offsets, or returns false. The root must lie inside
 * the object for the offsets to fit in 32 bits, so uniform steps that are not `inbounds` go to the sum
 * too. */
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
        return (struct addresses){.base = vector_of(emitter, access->pointer->source)};

    struct addresses addresses = {
        simd_offset_pointer(simd, value_of(emitter, root)->bases[0], simd_i64(simd, sum.constant)),
        .scale = simd->machine.has_general_gathers && access->count == 1 ? access->element_size : 8};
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

/* Builds the offset of an element in the 32-bit word that is gathered for it. That is the aligned word
 * which holds the element or, if the element straddles two, the word that ends with it. Neither touches a
 * page that the element does not. */
static LLVMValueRef offset_in_word(const struct access *access, LLVMValueRef address)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    LLVMValueRef within =
        LLVMBuildAnd(emitter->builder, address, build_splat(emitter, simd_i32(simd, 3)), "");
    LLVMValueRef last = build_splat(emitter, simd_i32(simd, 4 - access->element_size));
    return simd_intrinsic(simd, "llvm.umin", 2, (LLVMValueRef[]){within, last});
}

/* Gathers elements of 1 or 2 bytes. Gathers need at least 4, so this loads a word around each element. */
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
        LLVMValueRef start = build_splat(emitter, LLVMBuildPtrToInt(builder, base, simd->i32, ""));
        LLVMValueRef bytes = LLVMBuildMul(builder, addresses.offsets,
                                          build_splat(emitter, simd_i32(simd, addresses.scale)), "");
        within = offset_in_word(access, LLVMBuildAdd(builder, bytes, start, ""));
        pointers = simd_offset_pointer(simd, base, LLVMBuildSub(builder, bytes, within, ""));
    } else {
        within = offset_in_word(access, LLVMBuildPtrToInt(builder, base, words, ""));
        pointers = simd_offset_pointer(simd, base, LLVMBuildNeg(builder, within, ""));
    }
    LLVMValueRef word = access_masked(access, words, pointers, emitter->mask, NULL);
    word = LLVMBuildLShr(builder, word, LLVMBuildShl(builder, within, three, ""), "");
    LLVMValueRef bits = LLVMBuildTrunc(
        builder, word, widen_type(emitter, LLVMIntTypeInContext(simd->context, 8 * access->element_size)),
        "");
    return LLVMBuildBitCast(builder, bits, widen_type(emitter, access->element), "");
}

/* ---- Gathers and scatters ---- */

static unsigned count_possible_lanes(const struct emitter *emitter)
{
    unsigned count = 0;
    for (unsigned lane = 0; lane < emitter->width; lane++)
        count += !mask_excludes(emitter, lane);
    return count;
}

/* A gather or scatter takes as long for a few active lanes as for all. */
static bool has_few_known_lanes(const struct emitter *emitter)
{
    return !emitter->cold && 2 * count_possible_lanes(emitter) <= emitter->width;
}

static bool prefers_instruction(const struct access *access)
{
    const struct simd_machine *machine = &access->emitter->simd->machine;
    bool is_cold = access->emitter->cold;
    if (has_few_known_lanes(access->emitter))
        return false;
    if (machine->has_general_gathers && access->count == 1)
        return true;
    if (access->stored)
        return access->element_size >= 4 && machine->has_mask_registers && access->count == 1 &&
               (machine->scatters_are_fast || lane_accesses_exceed_budget(access->emitter) ||
                (is_cold &&
                 access->emitter->cold_stores > job_budget(access->emitter->simd->job, MOST_COLD_LOOPS)));
    if (!machine->has_gathers || access->emitter->simd->bypasses_cache)
        return false;
    if (access->count > 1)
        return is_cold && access->count <= 4;
    if (is_cold || access->is_private)
        return is_cold || access->element_size >= 4 || !mask_is_full(access->emitter);
    return access->pointer->shape.kind != SHAPE_AFFINE || access->element_size < 4;
}

static LLVMValueRef access_by_instruction(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    struct addresses addresses = find_addresses(access);
    LLVMTypeRef type = widen_type(emitter, access->element);
    LLVMValueRef components[MAX_COMPONENTS] = {0};
    for (unsigned i = 0; i < access->count; i++) {
        unsigned offset = i * access->element_size;
        components[i] = access->element_size < 4 && !emitter->simd->machine.has_general_gathers
                            ? gather_from_words(access, addresses, offset)
                            : access_masked(access, type, pointers_to(emitter, addresses, offset),
                                            emitter->mask, access->stored);
    }
    return access->stored ? NULL : build_from_components(emitter, access->type, components);
}

/* ---- One access for each lane, in straight code ---- */

struct addresses scattered_addresses(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    if (access->pointer->shape.kind == SHAPE_AFFINE && mask_is_known(emitter))
        return (struct addresses){0};
    struct addresses addresses = find_addresses(access);
    LLVMValueRef vector = addresses.offsets ? addresses.offsets : addresses.base;
    if (!mask_is_known(emitter)) {
        LLVMValueRef active =
            simd_intrinsic(simd, "llvm.cttz", 2,
                           (LLVMValueRef[]){mask_bits(emitter, emitter->mask), simd_constant(simd->i1, 1)});
        vector =
            build_blend(emitter, emitter->mask, vector,
                        build_splat(emitter, LLVMBuildExtractElement(emitter->builder, vector, active, "")));
    }
    addresses.copy = build_copy_of_lanes(emitter, vector);
    return addresses;
}

LLVMValueRef scattered_address(const struct access *access, struct addresses addresses, unsigned lane)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    unsigned columns = simd->layout.columns;
    while (mask_excludes(emitter, lane))
        lane = (lane + 1) % emitter->width;
    if (!addresses.copy)
        return simd_offset_pointer(simd, access->pointer->bases[lane / columns],
                                   simd_i64(simd, lane % columns * access->pointer->shape.stride));
    LLVMValueRef own = build_lane_of_copy(emitter, addresses.copy, lane);
    if (!addresses.offsets)
        return own;
    addresses.offsets = own;
    return pointers_to(emitter, addresses, 0);
}

static LLVMValueRef component_address(const struct access *access, struct addresses addresses, unsigned lane,
                                      unsigned component)
{
    struct simd *simd = access->emitter->simd;
    return simd_offset_pointer(simd, scattered_address(access, addresses, lane),
                               simd_i64(simd, (int64_t)component * access->element_size));
}

/* Stores `count` components for each lane, from component `first` on. `all` has them lane after lane. */
static void store_run(const struct access *access, struct addresses addresses, unsigned first, unsigned count,
                      LLVMValueRef all)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    unsigned size = count * access->element_size;
    if (count > 1 && size <= 8)
        all = LLVMBuildBitCast(emitter->builder, all,
                               widen_type(emitter, LLVMIntTypeInContext(simd->context, 8 * size)), "");
    /* Values under 4 bytes need no copy on the stack: they fill few registers, and can be stored straight
     * from there. */
    LLVMValueRef copy = size == 4 || size == 8 ? build_copy_of_lanes(emitter, all) : NULL;
    for (unsigned lane = 0; lane < emitter->width; lane++) {
        if (mask_excludes(emitter, lane))
            continue;
        LLVMValueRef address = component_address(access, addresses, lane, first), stored = NULL;
        if (copy)
            stored = build_lane_of_copy(emitter, copy, lane);
        else if (size < 4)
            stored = LLVMBuildExtractElement(emitter->builder, all, simd_i32(simd, lane), "");
        else
            stored = build_slice(emitter, all, lane * count, count);
        access_plainly(access, LLVMTypeOf(stored), address, stored);
    }
}

/* Loads or stores `count` components, from `first` on, with one access for each lane. `count` is a power
 * of two. */
static void access_run(const struct access *access, struct addresses addresses, unsigned first,
                       unsigned count, LLVMValueRef *pieces)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    if (access->stored) {
        store_run(access, addresses, first, count, build_concatenation(emitter, pieces, count));
        return;
    }
    LLVMTypeRef type = count > 1 ? LLVMVectorType(access->element, count) : access->element;
    LLVMValueRef lanes[SIMD_MAX_WIDTH] = {0};
    for (unsigned lane = 0; lane < emitter->width; lane++)
        lanes[lane] =
            mask_excludes(emitter, lane)
                ? LLVMConstNull(type)
                : access_plainly(access, type, component_address(access, addresses, lane, first), NULL);
    LLVMValueRef all = count > 1 ? build_concatenation(emitter, lanes, emitter->width)
                                 : LLVMGetPoison(widen_type(emitter, type));
    for (unsigned lane = 0; count == 1 && lane < emitter->width; lane++)
        all = LLVMBuildInsertElement(emitter->builder, all, lanes[lane], simd_i32(simd, lane), "");
    for (unsigned i = 0; i < count; i++)
        pieces[i] = build_slice(emitter, all, i * emitter->width, emitter->width);
}

static LLVMValueRef access_in_every_lane(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    LLVMValueRef pieces[MAX_COMPONENTS], components[MAX_COMPONENTS];
    struct addresses addresses = scattered_addresses(access);
    emitter->lane_accesses += count_possible_lanes(emitter);
    if (access->count == power_of_two_ceiling(access->count)) {
        if (access->stored)
            build_pieces(emitter, access->stored, pieces);
        access_run(access, addresses, 0, access->count, pieces);
        return access->stored ? NULL : build_from_pieces(emitter, access->type, pieces);
    }
    for (unsigned i = 0; access->stored && i < access->count; i++)
        components[i] = build_component(emitter, access->stored, i);
    for (unsigned first = 0, count = 0; first < access->count; first += count) {
        count = power_of_two_ceiling(access->count - first + 1) / 2;
        if (access->stored)
            transpose_to_pieces(emitter, components + first, count, pieces);
        access_run(access, addresses, first, count, pieces);
        if (!access->stored)
            transpose_to_components(emitter, pieces, count, components + first);
    }
    return access->stored ? NULL : build_from_components(emitter, access->type, components);
}

static LLVMValueRef access_in_loop(const struct access *access)
{
    LLVMValueRef loaded = emit_scalarised_loop(access->emitter, access->instruction);
    if (loaded)
        return build_bit_cast(access->emitter, loaded, LLVMTypeOf(access->instruction), access->type);
    return access->stored ? NULL : LLVMGetPoison(widen_type(access->emitter, access->type));
}

/* Emits an access as in cold code: as a gather where there is one, and otherwise as a loop. */
static LLVMValueRef access_in_short_code(const struct access *access)
{
    access->emitter->cold = true;
    LLVMValueRef result = scattered_access(access);
    access->emitter->cold = false;
    return result;
}

LLVMValueRef scattered_access(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    emitter->cold_stores += emitter->cold && access->stored;
    if (prefers_instruction(access))
        return access_by_instruction(access);
    if (emitter->cold)
        return access_in_loop(access);
    if (lane_accesses_exceed_budget(emitter))
        return access_in_short_code(access);
    if (!mask_is_known(emitter) && (access->stored || access->pointer->shape.kind == SHAPE_AFFINE))
        return access_by_fullness(access, access_in_every_lane, scattered_access);
    return access_in_every_lane(access);
}
