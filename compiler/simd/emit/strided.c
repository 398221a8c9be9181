/* Accesses whose columns lie a short, constant distance apart. Each row is covered by chunks, vectors of as
 * many elements as there are columns, and shuffles take the components out of them or put them in. No chunk
 * reaches beyond the row's first and last element, and a store changes nothing between them that it does not
 * own. */
#include "compiler/simd/emit/access.h"

#include <stdlib.h>

enum { MAX_SPARSENESS = 4 };

struct cover {
    struct access *access;
    struct emitter *emitter;
    unsigned columns, rows, chunks_per_row;
    int64_t step;          /* from column to column, in elements */
    int64_t first, length; /* of what a row touches, in elements from its base */
};

bool strided_is_possible(const struct access *access)
{
    const struct simd_machine *machine = &access->emitter->simd->machine;
    int64_t stride = llabs(access->pointer->shape.stride),
            size = (int64_t)access->element_size * access->count;
    if (stride % access->element_size || stride < size)
        return false;
    bool can_skip = machine->has_mask_registers || access->is_private ||
                    (machine->has_masked_access && access->element_size >= 4);
    return stride == size || ((!access->is_store || can_skip) && stride <= MAX_SPARSENESS * size);
}

/* The last chunk of a row moves back so as to end with it. */
static int64_t chunk_start(const struct cover *cover, unsigned chunk)
{
    return cover->first + MIN((int64_t)chunk * cover->columns, cover->length - cover->columns);
}

/* The column and component that an element of a chunk belongs to; false in a gap, or where chunks overlap. */
static bool find_owner(const struct cover *cover, unsigned chunk, unsigned index, unsigned *column,
                       unsigned *component)
{
    int64_t position = chunk_start(cover, chunk) + index - cover->first, step = llabs(cover->step);
    *column = cover->step > 0 ? position / step : cover->columns - 1 - position / step;
    *component = position % step;
    return *component < cover->access->count && position >= (int64_t)chunk * cover->columns;
}

static LLVMValueRef chunk_address(const struct cover *cover, unsigned row, unsigned chunk)
{
    struct simd *simd = cover->emitter->simd;
    return simd_offset_pointer(simd, cover->access->pointer->bases[row],
                               simd_i64(simd, chunk_start(cover, chunk) * cover->access->element_size));
}

/* NULL if the whole chunk may be accessed. */
static LLVMValueRef chunk_mask(const struct cover *cover, unsigned row, unsigned chunk)
{
    struct emitter *emitter = cover->emitter;
    if (!cover->access->is_store && (mask_is_full(emitter) || cover->access->is_private))
        return NULL;
    int indices[SIMD_MAX_WIDTH];
    for (unsigned i = 0, column = 0, component = 0; i < cover->columns; i++)
        indices[i] = (int)(find_owner(cover, chunk, i, &column, &component) ? row * cover->columns + column
                                                                            : emitter->width);
    LLVMValueRef mask = build_shuffle(emitter, emitter->mask, LLVMConstNull(LLVMTypeOf(emitter->mask)),
                                      indices, cover->columns);
    return mask == LLVMConstAllOnes(LLVMTypeOf(mask)) ? NULL : mask;
}

static void load_chunks(const struct cover *cover)
{
    struct access *access = cover->access;
    struct emitter *emitter = cover->emitter;
    struct arena *arena = emitter->simd->arena;
    unsigned rows = access->pointer->shape.by_row || !mask_is_full(emitter) ? cover->rows : 1;
    unsigned count = rows * cover->chunks_per_row;
    LLVMTypeRef type = LLVMVectorType(access->element, cover->columns);
    LLVMValueRef *chunks = ARENA_NEW(arena, LLVMValueRef, count);
    int *sources = ARENA_NEW(arena, int, (size_t)access->count * emitter->width);
    for (unsigned n = 0; n < count; n++) {
        unsigned row = n / cover->chunks_per_row, chunk = n % cover->chunks_per_row;
        LLVMValueRef address = chunk_address(cover, row, chunk), mask = chunk_mask(cover, row, chunk);
        chunks[n] = mask
                        ? access_call_masked(access, "llvm.masked.load", type, address, mask, NULL)
                        : access_annotate(access, simd_load(emitter->simd, type, address, access->alignment));
        for (unsigned i = 0, column = 0, component = 0; i < cover->columns; i++)
            if (find_owner(cover, chunk, i, &column, &component))
                for (unsigned lane = row * cover->columns + column; lane < emitter->width;
                     lane += rows * cover->columns)
                    sources[component * emitter->width + lane] = (int)(n * cover->columns + i);
    }
    LLVMValueRef all = build_concatenation(emitter, chunks, count);
    for (unsigned i = 0; i < access->count; i++)
        access->components[i] =
            build_shuffle(emitter, all, NULL, sources + (size_t)i * emitter->width, emitter->width);
}

static void store_chunk(const struct cover *cover, LLVMValueRef all, unsigned row, unsigned chunk)
{
    struct access *access = cover->access;
    struct emitter *emitter = cover->emitter;
    int indices[SIMD_MAX_WIDTH];
    for (unsigned i = 0, column = 0, component = 0; i < cover->columns; i++)
        indices[i] = find_owner(cover, chunk, i, &column, &component)
                         ? (int)(component * emitter->width + row * cover->columns + column)
                         : -1;
    LLVMValueRef value = build_shuffle(emitter, all, NULL, indices, cover->columns);
    LLVMValueRef address = chunk_address(cover, row, chunk), mask = chunk_mask(cover, row, chunk);
    if (mask && !access->is_private) {
        access_call_masked(access, "llvm.masked.store", LLVMTypeOf(value), address, mask, value);
        return;
    }
    if (mask)
        value = build_blend(emitter, mask, value,
                            simd_load(emitter->simd, LLVMTypeOf(value), address, access->alignment));
    access_annotate(access, simd_store(emitter->simd, value, address, access->alignment));
}

static void access_chunks(const struct cover *cover)
{
    if (!cover->access->is_store) {
        load_chunks(cover);
        return;
    }
    LLVMValueRef all = build_concatenation(cover->emitter, cover->access->components, cover->access->count);
    for (unsigned row = 0; row < cover->rows; row++)
        for (unsigned chunk = 0; chunk < cover->chunks_per_row; chunk++)
            store_chunk(cover, all, row, chunk);
}

static bool has_masked_form(const struct access *access)
{
    const struct simd_machine *machine = &access->emitter->simd->machine;
    return machine->has_mask_registers || (machine->has_masked_access && access->element_size >= 4);
}

void strided_access(struct access *access)
{
    struct emitter *emitter = access->emitter;
    /* Private memory at one index runs on from row to row. At several, an idle row may have any address. */
    bool is_one_row =
        access->is_private &&
        shape_is_uniform(shape_of(emitter->analysis, LLVMGetOperand(access->pointer->source, 0)));
    unsigned columns = is_one_row ? emitter->width : emitter->simd->layout.columns;
    access->is_private &= columns == emitter->width;
    int64_t step = access->pointer->shape.stride / (int64_t)access->element_size,
            reach = step * (columns - 1);
    struct cover cover = {access,
                          emitter,
                          columns,
                          emitter->width / columns,
                          .step = step,
                          .first = MIN(reach, 0),
                          .length = llabs(reach) + access->count};
    cover.chunks_per_row = divide_up(cover.length, columns);

    /* Without mask registers, masked stores are slow even where they exist. */
    bool masks_are_cheap =
        access->is_store ? emitter->simd->machine.has_mask_registers : has_masked_form(access);
    if (mask_is_full(emitter) || access->is_private || masks_are_cheap) {
        access_chunks(&cover);
        return;
    }
    LLVMValueRef mask = emitter->mask;
    struct fork fork = fork_open(emitter, mask_all(emitter, mask));
    emitter->mask = mask_full(emitter);
    access_chunks(&cover);
    emitter->mask = mask;
    fork_switch(emitter, &fork, access_loaded(access));
    if (has_masked_form(access))
        access_chunks(&cover);
    else
        scattered_access(access);
    LLVMValueRef loaded = fork_close(emitter, &fork, access_loaded(access));
    for (unsigned i = 0; loaded && i < access->count; i++)
        access->components[i] = build_component(emitter, loaded, i);
}
