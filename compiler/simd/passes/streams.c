/* Marks the kernel's contiguous and strided accesses to global memory for prefetching or for non-temporal
 * stores. It expects the kernel's final analysis, and only adds marks, on which emit/strided.c acts.
 *
 * Later vectors and groups continue along the rows that this vector touches. A tile or a loop can have
 * more such streams than a hardware prefetcher follows, so the code prefetches them itself.
 *
 * A hardware prefetcher stays within one page, and some processors need more requests in flight than a few
 * streams make. For data that is not in the cache, the code can then prefetch several pages of each stream.
 *
 * A store to a buffer that the kernel does not read may bypass the cache. Whether that pays depends on the
 * size of the data, so it happens only in a variant with TUNING_STREAM. Such a kernel gets no gathers,
 * because on Ice Lake a gather waits until earlier non-temporal stores have reached memory.
 *
 *     store x, p[id]    =>    store x, p[id], !weft.streaming */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/analysis/shape.h"

enum { FEW_STREAMS = 4, MOST_STREAMS = 64, SHORT_ROW = 64, LINE_SIZE = 64 };

static bool may_signal(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (callee)
        return !LLVMGetIntrinsicID(callee) && !primitive_of(instruction) && !instruction_is_pure(instruction);
    return ir_accessed_pointer(instruction) || LLVMIsAFenceInst(instruction);
}

/* Tells whether a store may be non-temporal. The kernel must not read the data back. Nor may it signal to
 * other threads, because a non-temporal store is not ordered with the signal. */
static bool may_stream(const struct simd *simd, LLVMValueRef store)
{
    FOR_EACH_BLOCK (block, simd->kernel) {
        FOR_EACH_INSTRUCTION (other, block) {
            if (ir_is_plain_access(other)
                    ? LLVMIsALoadInst(other) && !instruction_is_rematerialisable(other) &&
                          llvm_ext_may_alias(store, other)
                    : may_signal(other))
                return false;
        }
    }
    return true;
}

static bool is_stream_access(const struct analysis *analysis, LLVMValueRef access)
{
    if (!ir_is_plain_access(access) ||
        LLVMGetPointerAddressSpace(LLVMTypeOf(ir_accessed_pointer(access))) != SPACE_GLOBAL)
        return false;
    struct shape shape = shape_of(analysis, ir_accessed_pointer(access));
    return shape.kind != SHAPE_VARYING && shape.stride > 0;
}

static bool has_short_rows(const struct simd *simd)
{
    const unsigned *dimensions = simd->layout.dimensions;
    return simd_known_local_size(simd, dimensions[0]) <= SHORT_ROW &&
           simd_known_local_size(simd, dimensions[1]) > 2;
}

/* Tells whether a loop stores to a stream. In two dimensions, a loop that only reads tends to share its
 * data with other work-items, and to find it in the cache. */
static bool loop_stores(const struct analysis *kernel, const struct cfg_loop *loop)
{
    for (unsigned i = loop->header->index; i <= loop->header->last_dominated; i++)
        FOR_EACH_INSTRUCTION (store, kernel->flow.cfg.blocks.items[i]->ir)
            if (kernel->flow.cfg.blocks.items[i]->loop == loop && LLVMIsAStoreInst(store) &&
                is_stream_access(kernel, store))
                return true;
    return false;
}

static unsigned count_in(const struct analysis *kernel, const struct cfg_block *block, LLVMOpcode opcode)
{
    unsigned count = 0;
    FOR_EACH_INSTRUCTION (access, block->ir)
        if (LLVMGetInstructionOpcode(access) == opcode && is_stream_access(kernel, access))
            count++;
    return count;
}

/* Tells whether to prefetch a block's streams. The hardware prefetcher does best alone on a few simple
 * ones. */
static bool wants_prefetch(const struct analysis *kernel, const struct cfg_block *block)
{
    const struct simd *simd = kernel->simd;
    bool has_barriers = primitive_is_used(simd, PRIMITIVE_BARRIER);
    if (block->loop)
        return (has_barriers && has_short_rows(simd)) || simd->job->specialization->dimensions == 1 ||
               loop_stores(kernel, block->loop);
    unsigned count = count_in(kernel, block, LLVMLoad) + count_in(kernel, block, LLVMStore);
    return has_barriers || simd->job->specialization->dimensions > 1 || count > FEW_STREAMS;
}

/* Tells whether a loop adds a constant to a counter that differs between lanes, as when the work-items of a
 * group walk through memory together. The vector's own next data then lies a group's size further on. */
static bool steps_by_group(const struct analysis *kernel, const struct cfg_loop *loop)
{
    FOR_EACH_PHI (phi, loop->header->ir)
        for (unsigned i = 0; shape_of(kernel, phi).stride && i < LLVMCountIncoming(phi); i++) {
            LLVMValueRef next = LLVMGetIncomingValue(phi, i);
            int64_t step = 0;
            if (LLVMIsABinaryOperator(next) && LLVMGetOperand(next, 0) == phi &&
                simd_is_constant(LLVMGetOperand(next, 1), &step) && step >= kernel->simd->layout.columns)
                return true;
        }
    return false;
}

static bool prefetches_far(const struct analysis *kernel, const struct cfg_block *block)
{
    return !has_short_rows(kernel->simd) && (!block->loop || steps_by_group(kernel, block->loop));
}

/* Tells whether a load only fills a tile in local memory. */
static bool fills_tile(LLVMValueRef load)
{
    LLVMUseRef use = LLVMGetFirstUse(load);
    return use && LLVMIsAStoreInst(LLVMGetUser(use)) &&
           ir_space_of(ir_accessed_pointer(LLVMGetUser(use))) == SPACE_LOCAL;
}

/* Tells whether an address or an index depends on the group's id in dimension 0 through a product with a
 * variable, such as the length of a row. `is_scaled` says that the value is a factor of one. */
static bool scales_first_group_id(LLVMValueRef value, bool is_scaled, unsigned depth)
{
    if (primitive_of(value) == PRIMITIVE_GROUP_ID)
        return is_scaled && primitive_dimension(value) == 0;
    if (!depth ||
        !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value)))
        return false;
    is_scaled |= LLVMGetInstructionOpcode(value) == LLVMMul && !LLVMIsAConstant(LLVMGetOperand(value, 1));
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (scales_first_group_id(LLVMGetOperand(value, i), is_scaled, depth - 1))
            return true;
    return false;
}

/* Tells whether a store writes short rows that the next group does not continue, as in a tiled transposition.
 * No prefetcher foresees those, so each of its lines would wait for memory. */
static bool scatters_lines(const struct simd *simd, LLVMValueRef store)
{
    enum { DEEPEST_INDEX = 10 };
    return has_short_rows(simd) && scales_first_group_id(ir_accessed_pointer(store), false, DEEPEST_INDEX);
}

/* Returns whether the access is a store that now bypasses the cache. */
static bool mark_streaming(const struct analysis *kernel, LLVMValueRef access, const struct cfg_block *block)
{
    struct simd *simd = kernel->simd;
    bool fills_lines =
        shape_of(kernel, ir_accessed_pointer(access)).stride * simd->layout.columns % LINE_SIZE == 0;
    if (!LLVMIsAStoreInst(access) || !fills_lines || count_in(kernel, block, LLVMStore) > FEW_STREAMS ||
        !may_stream(simd, access))
        return false;
    simd->facts->tuning_flags |= TUNING_STREAM;
    simd->facts->scatters_lines |= scatters_lines(simd, access);
    if (!(simd->job->specialization->tuning_flags & TUNING_STREAM))
        return false;
    simd_mark(access, MARK_STREAMING);
    simd->bypasses_cache = true;
    return true;
}

/* The accesses that could be prefetched, without those that are close to an earlier one. */
struct streams {
    struct stream {
        LLVMValueRef access;
        const struct cfg_block *block;
    } items[MOST_STREAMS];
    unsigned count;
    struct map rows;
};

static void add_stream(struct streams *streams, const struct simd *simd, struct stream stream)
{
    int64_t offset = 0;
    LLVMValueRef row = llvm_ext_strip_offsets(simd->job->ir, ir_accessed_pointer(stream.access), &offset);
    if (cfg_loop_depth(stream.block) > (fills_tile(stream.access) ? 2U : 1U) ||
        (map_get(&streams->rows, row) && offset == (int8_t)offset))
        return;
    map_put(&streams->rows, row, row);
    streams->items[streams->count++] = stream;
}

/* A hardware prefetcher follows about 32 pages. More than that make a kernel several times as slow. */
static bool prefetches_pages(struct simd *simd, unsigned stream_count)
{
    if (stream_count > 2 * FEW_STREAMS)
        return false;
    simd->facts->tuning_flags |= TUNING_OTHER_PAGE_PREFETCHING;
    uint32_t chosen = simd->job->specialization->tuning_flags;
    bool pays = simd->machine.needs_many_streams && chosen & TUNING_STREAM && stream_count <= FEW_STREAMS;
    return pays != ((chosen & TUNING_OTHER_PAGE_PREFETCHING) != 0);
}

static void mark_prefetch(const struct analysis *kernel, struct stream stream, unsigned stream_count)
{
    struct simd *simd = kernel->simd;
    bool is_far = prefetches_far(kernel, stream.block);
    if (is_far && prefetches_pages(simd, stream_count)) {
        simd_mark(stream.access, MARK_PREFETCH_PAGES);
        return;
    }
    simd->facts->tuning_flags |= TUNING_OTHER_PREFETCHING;
    bool is_reversed = simd->job->specialization->tuning_flags & TUNING_OTHER_PREFETCHING;
    if (wants_prefetch(kernel, stream.block) != is_reversed)
        simd_mark(stream.access, is_far ? MARK_PREFETCH_FAR : MARK_PREFETCH_NEAR);
}

void simd_mark_streams(const struct analysis *kernel)
{
    struct streams streams = {.rows.arena = kernel->simd->arena};
    unsigned count = 0;
    for (size_t i = 0; i < kernel->flow.cfg.blocks.count; i++) {
        const struct cfg_block *block = kernel->flow.cfg.blocks.items[i];
        FOR_EACH_INSTRUCTION (access, block->ir)
            if (is_stream_access(kernel, access) && count++ < MOST_STREAMS &&
                !mark_streaming(kernel, access, block))
                add_stream(&streams, kernel->simd, (struct stream){access, block});
    }
    for (unsigned i = 0; i < streams.count; i++)
        mark_prefetch(kernel, streams.items[i], streams.count);
}
