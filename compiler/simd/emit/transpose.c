/* Converts between the two orders in which the lanes' values of a vector type can lie. For a float2 at
 * width 4:
 *
 *     components:  x0 x1 x2 x3    y0 y1 y2 y3
 *     pieces:      x0 y0 x1 y1    x2 y2 x3 y3        (as in memory)
 *
 * A widened value is an array of the components or, in a packed kernel, the concatenation of the pieces. */
#include "compiler/simd/emit/emit.h"

/* Builds a vector of every `step`th element of `a` followed by `b`, starting at `first`. */
static LLVMValueRef pick(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, unsigned first,
                         unsigned step)
{
    unsigned length = b ? type_length(LLVMTypeOf(a)) : emitter->width;
    int indices[SIMD_MAX_WIDTH];
    for (unsigned i = 0; i < length; i++)
        indices[i] = (int)(first + i * step);
    return build_shuffle(emitter, a, b, indices, length);
}

/* Separating even from odd elements recursively takes n log n shuffles of two vectors. */
static void separate(struct emitter *emitter, const LLVMValueRef *pieces, unsigned count,
                     LLVMValueRef *components)
{
    if (count % 2) {
        LLVMValueRef all = build_concatenation(emitter, pieces, count);
        for (unsigned i = 0; i < count; i++)
            components[i] = count == 1 ? all : pick(emitter, all, NULL, i, count);
        return;
    }
    for (unsigned parity = 0; parity < 2; parity++) {
        LLVMValueRef half[MAX_COMPONENTS / 2] = {0}, results[MAX_COMPONENTS / 2] = {0};
        for (size_t i = 0; i < count / 2; i++)
            half[i] = pick(emitter, pieces[2 * i], pieces[2 * i + 1], parity, 2);
        separate(emitter, half, count / 2, results);
        for (unsigned i = 0; i < count / 2; i++)
            components[2 * i + parity] = results[i];
    }
}

/* A sub-group may fill only half a register. Its pieces are then separated in pairs, which takes fewer
 * shuffles. */
void transpose_to_components(struct emitter *emitter, const LLVMValueRef *pieces, unsigned count,
                             LLVMValueRef *components)
{
    const struct simd *simd = emitter->simd;
    if (!simd->uses_sub_groups || count != power_of_two_ceiling(count) || count == 1 ||
        2 * emitter->width > simd->machine.vector_bits / 32) {
        separate(emitter, pieces, count, components);
        return;
    }
    LLVMValueRef pairs[MAX_COMPONENTS / 2] = {0}, results[MAX_COMPONENTS / 2] = {0};
    for (size_t i = 0; i < count / 2; i++)
        pairs[i] = build_concatenation(emitter, pieces + 2 * i, 2);
    separate(emitter, pairs, count / 2, results);
    int indices[SIMD_MAX_WIDTH];
    for (unsigned i = 0; i < 2 * emitter->width; i++)
        indices[i] = (int)(i % emitter->width * 2 + i / emitter->width);
    for (unsigned i = 0; i < count / 2; i++) {
        LLVMValueRef halves = build_shuffle(emitter, results[i], NULL, indices, 2 * emitter->width);
        halves = LLVMBuildFreeze(emitter->builder, halves, "");
        components[i] = build_slice(emitter, halves, 0, emitter->width);
        components[i + count / 2] = build_slice(emitter, halves, emitter->width, emitter->width);
    }
}

/* Builds one piece of the interleaving of `ways` vectors, which lie one after another in `a` and `b`. */
static LLVMValueRef weave(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, unsigned ways,
                          unsigned piece)
{
    int indices[SIMD_MAX_WIDTH];
    for (unsigned i = 0, position = piece * emitter->width; i < emitter->width; i++, position++)
        indices[i] = (int)(position % ways * emitter->width + position / ways);
    return build_shuffle(emitter, a, b, indices, emitter->width);
}

void transpose_to_pieces(struct emitter *emitter, const LLVMValueRef *components, unsigned count,
                         LLVMValueRef *pieces)
{
    if (count % 2) {
        LLVMValueRef all = build_concatenation(emitter, components, count);
        for (unsigned i = 0; i < count; i++)
            pieces[i] = count == 1 ? all : weave(emitter, all, NULL, count, i);
        return;
    }
    LLVMValueRef halves[2][MAX_COMPONENTS / 2] = {0};
    for (unsigned parity = 0; parity < 2; parity++) {
        LLVMValueRef half[MAX_COMPONENTS / 2] = {0};
        for (unsigned i = 0; i < count / 2; i++)
            half[i] = components[2 * i + parity];
        transpose_to_pieces(emitter, half, count / 2, halves[parity]);
    }
    for (unsigned i = 0; i < count; i++)
        pieces[i] = weave(emitter, halves[0][i / 2], halves[1][i / 2], 2, i % 2);
}

LLVMValueRef build_slice(struct emitter *emitter, LLVMValueRef vector, unsigned first, unsigned length)
{
    if (length == type_length(LLVMTypeOf(vector)))
        return vector;
    int *indices = ARENA_NEW(emitter->simd->arena, int, length);
    for (unsigned i = 0; i < length; i++)
        indices[i] = (int)(first + i);
    return build_shuffle(emitter, vector, NULL, indices, length);
}

static unsigned component_count(const struct emitter *emitter, LLVMValueRef widened)
{
    LLVMTypeRef type = LLVMTypeOf(widened);
    return type_is_aggregate(type) ? type_field_count(type) : type_length(type) / emitter->width;
}

LLVMValueRef build_component(struct emitter *emitter, LLVMValueRef widened, unsigned index)
{
    if (type_is_aggregate(LLVMTypeOf(widened)))
        return LLVMBuildExtractValue(emitter->builder, widened, index, "");
    unsigned count = component_count(emitter, widened);
    return count == 1 ? widened : pick(emitter, widened, NULL, index, count);
}

void build_pieces(struct emitter *emitter, LLVMValueRef widened, LLVMValueRef *pieces)
{
    LLVMValueRef components[MAX_COMPONENTS];
    unsigned count = component_count(emitter, widened);
    bool is_packed = !type_is_aggregate(LLVMTypeOf(widened));
    for (unsigned i = 0; i < count; i++)
        pieces[i] = components[i] = is_packed
                                        ? build_slice(emitter, widened, i * emitter->width, emitter->width)
                                        : build_component(emitter, widened, i);
    if (!is_packed)
        transpose_to_pieces(emitter, components, count, pieces);
}

LLVMValueRef build_from_pieces(struct emitter *emitter, LLVMTypeRef type, const LLVMValueRef *pieces)
{
    unsigned count = type_length(type);
    if (emitter->simd->layout.packed)
        return build_slice(emitter, build_concatenation(emitter, pieces, count), 0, count * emitter->width);
    LLVMValueRef components[MAX_COMPONENTS] = {0};
    transpose_to_components(emitter, pieces, count, components);
    return build_from_components(emitter, type, components);
}

LLVMValueRef build_from_components(struct emitter *emitter, LLVMTypeRef type, const LLVMValueRef *components)
{
    if (!type_is(type, LLVMVectorTypeKind))
        return components[0];
    if (emitter->simd->layout.packed) {
        LLVMValueRef pieces[MAX_COMPONENTS] = {0};
        transpose_to_pieces(emitter, components, type_length(type), pieces);
        return build_from_pieces(emitter, type, pieces);
    }
    LLVMValueRef result = LLVMGetPoison(widen_type(emitter, type));
    for (unsigned i = 0; i < type_length(type); i++)
        result = LLVMBuildInsertValue(emitter->builder, result, components[i], i, "");
    return result;
}

LLVMValueRef build_repeated(struct emitter *emitter, LLVMValueRef vector, unsigned each, unsigned whole)
{
    unsigned length = type_length(LLVMTypeOf(vector)), total = length * each * whole;
    int *indices = ARENA_NEW(emitter->simd->arena, int, total);
    for (unsigned i = 0; i < total; i++)
        indices[i] = (int)(i / each % length);
    return total == length ? vector : build_shuffle(emitter, vector, NULL, indices, total);
}

LLVMValueRef build_copy_of_lanes(struct emitter *emitter, LLVMValueRef vector)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef copy = simd_scratch(simd, LLVMTypeOf(vector));
    /* The store is volatile, or LLVM would turn the loads from the copy back into extracts. */
    LLVMSetVolatile(simd_store(simd, vector, copy, LLVMGetAlignment(copy)), true);
    return copy;
}

LLVMValueRef build_lane_of_copy(struct emitter *emitter, LLVMValueRef copy, unsigned lane)
{
    LLVMTypeRef element = type_element(LLVMGetAllocatedType(copy));
    LLVMValueRef index = simd_i64(emitter->simd, lane);
    return LLVMBuildLoad2(emitter->builder, element,
                          LLVMBuildGEP2(emitter->builder, element, copy, &index, 1, ""), "");
}
