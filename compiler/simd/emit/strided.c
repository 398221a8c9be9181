/* Emits accesses whose columns lie a short, constant distance apart. Each row is covered by chunks, which
 * are contiguous vectors of memory, and shuffles move the lanes' values out of them or into them. No chunk
 * reaches beyond the row's first and last element, and a store changes no gap that another thread could
 * see. */
#include "compiler/simd/emit/access.h"
#include "compiler/targets/cpu/cpu.h"

#include <stdlib.h>

enum { MAX_SPARSENESS = 4, MAX_SPARSE_STRIDE = 32, LINE_SIZE = 64 };

/* How the memory of one access is covered by chunks. */
struct cover {
    const struct access *access;
    struct emitter *emitter;
    unsigned columns, rows;
    unsigned chunk_length, chunks_per_row;
    int64_t step;          /* The distance from one column to the next, in elements. */
    int64_t first, length; /* The range that a row touches, in elements from its base. */
    bool is_dense;         /* The lanes' values follow each other without a gap. */
    bool is_unshared;      /* All the memory exists and only this thread sees it, so no mask is needed. */
};

static bool has_masked_form(const struct access *access)
{
    const struct simd_machine *machine = &access->emitter->simd->machine;
    return machine->has_mask_registers || (machine->has_masked_access && access->element_size >= 4);
}

/* Plans the chunks. Interleaved private memory at a uniform index is contiguous across rows, so it counts
 * as one row. Local memory has slack around it, so inactive columns can be accessed. That does not extend
 * to a wholly inactive row, which may have any address. */
static struct cover plan_cover(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    LLVMValueRef pointer = access->pointer->source;
    bool is_one_row =
        access->is_private && shape_is_uniform(shape_of(emitter->analysis, LLVMGetOperand(pointer, 0)));
    unsigned columns = is_one_row ? emitter->width : emitter->simd->layout.columns;
    int64_t step = access->pointer->shape.stride / (int64_t)access->element_size,
            reach = step * (columns - 1);
    struct cover cover = {access,
                          emitter,
                          columns,
                          emitter->width / columns,
                          .step = step,
                          .first = MIN(reach, 0),
                          .length = llabs(reach) + access->count};
    cover.is_dense = step == access->count;
    cover.chunk_length = columns;
    if (cover.is_dense && access->count == power_of_two_ceiling(access->count))
        cover.chunk_length = MIN(cover.length, emitter->simd->machine.vector_bits / 8 / access->element_size);
    cover.chunks_per_row = divide_up(cover.length, cover.chunk_length);
    bool is_local = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == SPACE_LOCAL &&
                    cover.length * access->element_size <= CPU_WORKSPACE_SLACK;
    cover.is_unshared = (access->is_private || is_local) && (cover.rows == 1 || mask_is_full(emitter));
    return cover;
}

bool strided_is_possible(const struct access *access)
{
    int64_t stride = llabs(access->pointer->shape.stride),
            size = (int64_t)access->element_size * access->count;
    if (stride % access->element_size || stride < size)
        return false;
    bool can_skip = !access->stored || has_masked_form(access) || plan_cover(access).is_unshared;
    return stride == size ||
           (can_skip && stride <= MAX_SPARSENESS * size && stride <= MAX_SPARSE_STRIDE && size < 16);
}

/* Returns a chunk's offset from the row's base, in elements. The last chunk is moved back to end with the
 * row. */
static int64_t chunk_start(const struct cover *cover, unsigned chunk)
{
    return cover->first + MIN((int64_t)chunk * cover->chunk_length, cover->length - cover->chunk_length);
}

/* Finds the column and component that an element of a chunk belongs to. Returns false for an element in a
 * gap, or one that the previous chunk has covered. */
static bool find_owner(const struct cover *cover, unsigned chunk, unsigned index, unsigned *column,
                       unsigned *component)
{
    int64_t position = chunk_start(cover, chunk) + index - cover->first, step = llabs(cover->step);
    *column = cover->step > 0 ? position / step : cover->columns - 1 - position / step;
    *component = position % step;
    return *component < cover->access->count && position >= (int64_t)chunk * cover->chunk_length;
}

/* Builds the address of chunk `n`. Chunks are numbered row after row. */
static LLVMValueRef chunk_address(const struct cover *cover, unsigned n)
{
    struct simd *simd = cover->emitter->simd;
    int64_t offset = chunk_start(cover, n % cover->chunks_per_row) * cover->access->element_size;
    return simd_offset_pointer(simd, cover->access->pointer->bases[n / cover->chunks_per_row],
                               simd_i64(simd, offset));
}

/* Builds the mask of chunk `n`, or returns NULL if the whole chunk may be accessed. */
static LLVMValueRef chunk_mask(const struct cover *cover, unsigned n)
{
    struct emitter *emitter = cover->emitter;
    if (!cover->access->stored && (mask_is_full(emitter) || cover->is_unshared))
        return NULL;
    int *indices = ARENA_NEW(emitter->simd->arena, int, cover->chunk_length);
    for (unsigned i = 0, column = 0, component = 0; i < cover->chunk_length; i++) {
        bool is_owned = find_owner(cover, n % cover->chunks_per_row, i, &column, &component);
        indices[i] = (int)(is_owned ? n / cover->chunks_per_row * cover->columns + column : emitter->width);
    }
    LLVMValueRef mask = build_shuffle(emitter, emitter->mask, LLVMConstNull(LLVMTypeOf(emitter->mask)),
                                      indices, cover->chunk_length);
    return mask == LLVMConstAllOnes(LLVMTypeOf(mask)) ? NULL : mask;
}

/* ---- Interleaved accesses ---- */

/* Tells whether each row is one access of all its records. LLVM merges that with the shuffles which separate
 * their fields or put them together. Other than for three fields, a store is faster with plain shuffles. */
static bool is_interleaved(const struct cover *cover)
{
    const struct access *access = cover->access;
    const struct simd *simd = cover->emitter->simd;
    return simd->machine.has_interleaved_access && cover->is_dense && !simd->layout.packed &&
           (access->stored ? access->count == 3 : access->count >= 2 && access->count <= 4) &&
           cover->columns * access->element_size >= 8 &&
           (mask_is_full(cover->emitter) || (cover->is_unshared && !access->stored));
}

static LLVMValueRef load_interleaved(const struct cover *cover)
{
    struct emitter *emitter = cover->emitter;
    const struct access *access = cover->access;
    LLVMValueRef rows[SIMD_MAX_ROWS], components[MAX_COMPONENTS];
    for (unsigned row = 0; row < cover->rows; row++)
        rows[row] = access_plainly(access, LLVMVectorType(access->element, cover->length),
                                   access->pointer->bases[row], NULL);
    for (unsigned component = 0; component < access->count; component++) {
        LLVMValueRef parts[SIMD_MAX_ROWS];
        int indices[SIMD_MAX_WIDTH];
        for (unsigned column = 0; column < cover->columns; column++)
            indices[column] = (int)(column * access->count + component);
        for (unsigned row = 0; row < cover->rows; row++)
            parts[row] = build_shuffle(emitter, rows[row], NULL, indices, cover->columns);
        components[component] = build_concatenation(emitter, parts, cover->rows);
    }
    return build_from_components(emitter, access->type, components);
}

static void store_interleaved(const struct cover *cover)
{
    struct emitter *emitter = cover->emitter;
    const struct access *access = cover->access;
    int *indices = ARENA_NEW(emitter->simd->arena, int, cover->length);
    for (unsigned i = 0; i < cover->length; i++)
        indices[i] = (int)(i % access->count * cover->columns + i / access->count);
    for (unsigned row = 0; row < cover->rows; row++) {
        LLVMValueRef parts[MAX_COMPONENTS];
        for (unsigned i = 0; i < access->count; i++)
            parts[i] = build_slice(emitter, build_component(emitter, access->stored, i), row * cover->columns,
                                   cover->columns);
        LLVMValueRef records = build_shuffle(emitter, build_concatenation(emitter, parts, access->count),
                                             NULL, indices, cover->length);
        access_plainly(access, NULL, access->pointer->bases[row], records);
    }
}

/* ---- Loads ---- */

static LLVMValueRef value_from_dense_chunks(const struct cover *cover, const LLVMValueRef *chunks)
{
    struct emitter *emitter = cover->emitter;
    unsigned count = cover->access->count, per_piece = emitter->width / cover->chunk_length;
    LLVMValueRef pieces[MAX_COMPONENTS];
    if (emitter->simd->layout.packed && count == power_of_two_ceiling(count))
        return build_concatenation(emitter, chunks, cover->rows * cover->chunks_per_row);
    for (unsigned i = 0, at = 0; i < count; i++, at += emitter->width)
        pieces[i] = per_piece ? build_concatenation(emitter, chunks + (size_t)i * per_piece, per_piece)
                              : build_slice(emitter, chunks[at / cover->chunk_length],
                                            at % cover->chunk_length, emitter->width);
    return build_from_pieces(emitter, cover->access->type, pieces);
}

static LLVMValueRef value_from_sparse_chunks(const struct cover *cover, const LLVMValueRef *chunks)
{
    struct emitter *emitter = cover->emitter;
    unsigned count = cover->rows * cover->chunks_per_row;
    int *sources = ARENA_NEW(emitter->simd->arena, int, (size_t)cover->access->count * emitter->width);
    for (unsigned n = 0; n < count; n++)
        for (unsigned i = 0, column = 0, component = 0; i < cover->columns; i++)
            if (find_owner(cover, n % cover->chunks_per_row, i, &column, &component))
                sources[component * emitter->width + n / cover->chunks_per_row * cover->columns + column] =
                    (int)(n * cover->columns + i);

    LLVMValueRef all = build_concatenation(emitter, chunks, count), components[MAX_COMPONENTS];
    for (unsigned i = 0; i < cover->access->count; i++)
        components[i] =
            build_shuffle(emitter, all, NULL, sources + (size_t)i * emitter->width, emitter->width);
    return build_from_components(emitter, cover->access->type, components);
}

static LLVMValueRef load_chunks(const struct cover *cover)
{
    const struct access *access = cover->access;
    unsigned count = cover->rows * cover->chunks_per_row;
    LLVMTypeRef type = LLVMVectorType(access->element, cover->chunk_length);
    LLVMValueRef *chunks = ARENA_NEW(cover->emitter->simd->arena, LLVMValueRef, count);
    for (unsigned n = 0; n < count; n++) {
        LLVMValueRef address = chunk_address(cover, n), mask = chunk_mask(cover, n);
        chunks[n] = mask ? access_masked(access, type, address, mask, NULL)
                         : access_plainly(access, type, address, NULL);
    }
    return cover->is_dense ? value_from_dense_chunks(cover, chunks) : value_from_sparse_chunks(cover, chunks);
}

/* ---- Stores ---- */

static void cut_dense_chunks(const struct cover *cover, LLVMValueRef *chunks)
{
    struct emitter *emitter = cover->emitter;
    LLVMValueRef pieces[MAX_COMPONENTS] = {cover->access->stored};
    if (!emitter->simd->layout.packed)
        build_pieces(emitter, cover->access->stored, pieces);
    unsigned length = type_length(LLVMTypeOf(pieces[0])), per_chunk = cover->chunk_length / length;
    for (unsigned n = 0, at = 0; n < cover->rows * cover->chunks_per_row; n++, at += cover->chunk_length)
        chunks[n] = per_chunk ? build_concatenation(emitter, pieces + at / length, per_chunk)
                              : build_slice(emitter, pieces[at / length], at % length, cover->chunk_length);
}

static void cut_sparse_chunks(const struct cover *cover, LLVMValueRef *chunks)
{
    struct emitter *emitter = cover->emitter;
    LLVMValueRef components[MAX_COMPONENTS];
    for (unsigned i = 0; i < cover->access->count; i++)
        components[i] = build_component(emitter, cover->access->stored, i);
    LLVMValueRef all = build_concatenation(emitter, components, cover->access->count);
    for (unsigned n = 0; n < cover->rows * cover->chunks_per_row; n++) {
        int indices[SIMD_MAX_WIDTH];
        for (unsigned i = 0, column = 0, component = 0; i < cover->columns; i++) {
            bool is_owned = find_owner(cover, n % cover->chunks_per_row, i, &column, &component);
            indices[i] =
                is_owned
                    ? (int)(component * emitter->width + n / cover->chunks_per_row * cover->columns + column)
                    : -1;
        }
        chunks[n] = build_shuffle(emitter, all, NULL, indices, cover->columns);
    }
}

static void store_chunk(const struct cover *cover, unsigned n, LLVMValueRef chunk)
{
    const struct access *access = cover->access;
    LLVMTypeRef type = LLVMTypeOf(chunk);
    LLVMValueRef address = chunk_address(cover, n), mask = chunk_mask(cover, n);
    if (mask && LLVMIsNull(mask))
        return;
    if (mask && !cover->is_unshared) {
        access_masked(access, type, address, mask, chunk);
        return;
    }
    if (mask) {
        /* The load is volatile so that LLVM does not turn the blend into a masked store, which is slow
         * without mask registers. */
        LLVMValueRef old = access_plainly(access, type, address, NULL);
        LLVMSetVolatile(old, !access->is_private && !cover->emitter->simd->machine.has_mask_registers);
        chunk = build_blend(cover->emitter, mask, chunk, old);
    }
    access_plainly(access, type, address, chunk);
}

/* Tells whether a store can be non-temporal: it is marked so, and writes whole cache lines. */
static bool can_stream(const struct cover *cover)
{
    return cover->is_dense && mask_is_full(cover->emitter) &&
           cover->length * cover->access->element_size % LINE_SIZE == 0 &&
           cover->chunk_length * cover->access->element_size >= 16 &&
           simd_is_marked(cover->access->instruction, MARK_STREAMING);
}

/* Builds the test whether every row starts a cache line. */
static LLVMValueRef rows_start_lines(const struct cover *cover)
{
    struct simd *simd = cover->emitter->simd;
    LLVMBuilderRef builder = cover->emitter->builder;
    LLVMValueRef bits = simd_i64(simd, 0);
    for (unsigned row = 0; row < cover->rows; row++) {
        LLVMValueRef start = chunk_address(cover, row * cover->chunks_per_row);
        bits = LLVMBuildOr(builder, LLVMBuildPtrToInt(builder, start, simd->i64, ""), bits, "");
    }
    return LLVMBuildIsNull(builder, LLVMBuildAnd(builder, bits, simd_i64(simd, LINE_SIZE - 1), ""), "");
}

static void stream_chunks(const struct cover *cover, const LLVMValueRef *chunks)
{
    struct simd *simd = cover->emitter->simd;
    LLVMMetadataRef one = LLVMValueAsMetadata(simd_i32(simd, 1));
    for (unsigned n = 0; n < cover->rows * cover->chunks_per_row; n++) {
        LLVMValueRef store = access_plainly(cover->access, NULL, chunk_address(cover, n), chunks[n]);
        uint64_t size = (uint64_t)cover->chunk_length * cover->access->element_size;
        LLVMSetAlignment(store, MIN(size & -size, LINE_SIZE));
        simd_mark(store, MARK_STREAMING);
        LLVMSetMetadata(store, ir_metadata_kind(store, "nontemporal"),
                        LLVMMetadataAsValue(simd->context, LLVMMDNodeInContext2(simd->context, &one, 1)));
    }
}

static void store_chunks(const struct cover *cover)
{
    struct emitter *emitter = cover->emitter;
    struct simd *simd = emitter->simd;
    unsigned count = cover->rows * cover->chunks_per_row;
    LLVMValueRef *chunks = ARENA_NEW(simd->arena, LLVMValueRef, count);
    (cover->is_dense ? cut_dense_chunks : cut_sparse_chunks)(cover, chunks);

    struct diamond diamond = {0};
    if (can_stream(cover)) {
        diamond = diamond_open(emitter, rows_start_lines(cover));
        stream_chunks(cover, chunks);
        /* The fence keeps LLVM from merging the two arms, which would drop the non-temporal hint. */
        LLVMBuildFence(emitter->builder, LLVMAtomicOrderingRelease, true, "");
        diamond_switch(emitter, &diamond, NULL);
    }
    for (unsigned n = 0; n < count; n++)
        store_chunk(cover, n, chunks[n]);
    if (diamond.after)
        diamond_close(emitter, &diamond, NULL);
}

static LLVMValueRef access_chunks(const struct access *access)
{
    struct cover cover = plan_cover(access);
    prefetch_rows(access, access->pointer->shape.by_row ? cover.rows : 1,
                  cover.length * access->element_size);
    if (!access->stored)
        return is_interleaved(&cover) ? load_interleaved(&cover) : load_chunks(&cover);
    (is_interleaved(&cover) ? store_interleaved : store_chunks)(&cover);
    return NULL;
}

/* A masked access is as fast as a plain one only if the machine supports it well and the mask needs no
 * shuffle. Otherwise the code tests for a full mask first, unless several rows follow runs and so are seldom
 * all full. */
LLVMValueRef strided_access(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    struct cover cover = plan_cover(access);
    bool is_cheap = access->stored ? emitter->simd->machine.has_mask_registers &&
                                         !simd_is_marked(access->instruction, MARK_STREAMING)
                                   : has_masked_form(access);
    if (mask_is_full(emitter) || cover.is_unshared ||
        (is_cheap && (cover.step == 1 || (emitter->simd->layout.follows_runs && cover.rows > 1))))
        return access_chunks(access);
    access_strategy *partial = has_masked_form(access) ? access_chunks : scattered_access;
    return mask_is_known(emitter) ? partial(access) : access_by_fullness(access, access_chunks, partial);
}
