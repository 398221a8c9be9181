/* Emits the prefetches that passes/streams.c asks for. They fetch into the second-level cache. */
#include "compiler/simd/emit/access.h"

enum { LINE_SIZE = 64, NEAR = 512, FAR = 3072, SECOND_LEVEL = 2 };
enum { PAGE_BITS = 12, PAGES_BITS = 2, LONGEST_PIECE = 256 };

static void prefetch_lines(struct simd *simd, LLVMValueRef pointer, int64_t start, int64_t size)
{
    for (int64_t offset = start; offset < start + size; offset += LINE_SIZE) {
        LLVMValueRef arguments[] = {simd_offset_pointer(simd, pointer, simd_i64(simd, offset)),
                                    simd_i32(simd, 0), simd_i32(simd, SECOND_LEVEL), simd_i32(simd, 1)};
        simd_intrinsic(simd, "llvm.prefetch", COUNT_OF(arguments), arguments);
    }
}

/* Memory is divided into blocks of four pages, and those into pieces of 2^piece_bits bytes. This maps the
 * pieces of one block to those of the next, taking its pages in turn: piece n goes to piece n / 4 of page
 * n % 4. Each page is thus still read in order, which keeps the hardware's prefetcher at work on it. */
static LLVMValueRef piece_in_next_block(struct simd *simd, LLVMValueRef pointer, unsigned piece_bits)
{
    LLVMBuilderRef builder = simd->builder;
    int64_t page_size = 1 << PAGE_BITS, block_size = page_size << PAGES_BITS;
    LLVMValueRef address = LLVMBuildPtrToInt(builder, pointer, simd->i64, "");
    LLVMValueRef page =
        LLVMBuildAnd(builder, LLVMBuildShl(builder, address, simd_i64(simd, PAGE_BITS - piece_bits), ""),
                     simd_i64(simd, block_size - page_size), "");
    LLVMValueRef piece =
        LLVMBuildAnd(builder, LLVMBuildLShr(builder, address, simd_i64(simd, PAGES_BITS), ""),
                     simd_i64(simd, page_size - (1 << piece_bits)), "");
    LLVMValueRef block = LLVMBuildAnd(builder, address, simd_i64(simd, -block_size), "");
    LLVMValueRef moved = LLVMBuildOr(builder, LLVMBuildOr(builder, block, page, ""), piece, "");
    return LLVMBuildIntToPtr(builder, LLVMBuildAdd(builder, moved, simd_i64(simd, block_size), ""),
                             LLVMTypeOf(pointer), "");
}

static void prefetch_pages(struct simd *simd, LLVMValueRef row, int64_t size)
{
    size = (int64_t)round_up(size, LINE_SIZE);
    int64_t piece = MIN(size & -size, LONGEST_PIECE);
    for (int64_t offset = 0; offset < size; offset += piece) {
        LLVMValueRef own = simd_offset_pointer(simd, row, simd_i64(simd, offset));
        prefetch_lines(simd, piece_in_next_block(simd, own, __builtin_ctzll(piece)), 0, piece);
    }
}

void prefetch_rows(const struct access *access, unsigned count, int64_t size)
{
    struct simd *simd = access->emitter->simd;
    for (unsigned i = 0; i < count && !access->emitter->cold; i++) {
        LLVMValueRef row = access->pointer->bases[i];
        if (simd_is_marked(access->instruction, MARK_PREFETCH_NEAR))
            prefetch_lines(simd, row, MAX(size, NEAR), size);
        else if (simd_is_marked(access->instruction, MARK_PREFETCH_FAR))
            prefetch_lines(simd, row, MAX(size, FAR), size);
        else if (simd_is_marked(access->instruction, MARK_PREFETCH_PAGES))
            prefetch_pages(simd, row, size);
    }
}
