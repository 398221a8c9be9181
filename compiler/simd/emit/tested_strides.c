/* Emits accesses whose stride is known only when the kernel runs. The code compares the lanes' addresses, and
 * makes one vector access if they are consecutive, one scalar load if they are equal, and otherwise a
 * scattered access. */
#include "compiler/simd/emit/access.h"

/* Builds the test that all lanes are active, and that lane i has the address first + i * stride. */
static LLVMValueRef has_stride(struct emitter *emitter, LLVMValueRef addresses, LLVMValueRef first,
                               unsigned stride)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef offsets[SIMD_MAX_WIDTH];
    for (unsigned lane = 0; lane < emitter->width; lane++)
        offsets[lane] = simd_i64(simd, (int64_t)lane * stride);
    LLVMValueRef expected =
        simd_offset_pointer(simd, build_splat(emitter, first), LLVMConstVector(offsets, emitter->width));
    LLVMValueRef matches = LLVMBuildICmp(emitter->builder, LLVMIntEQ, addresses, expected, "");
    return mask_all(emitter, mask_and(emitter, emitter->mask, matches));
}

/* Starts the second arm of a diamond. Other strides are common too, so that arm is not built as cold code. */
static void switch_to_other_strides(struct emitter *emitter, struct diamond *diamond, LLVMValueRef result)
{
    diamond_switch(emitter, diamond, result);
    emitter->cold = diamond->was_cold;
}

static LLVMValueRef broadcast_or_gather(const struct access *access, LLVMValueRef addresses,
                                        LLVMValueRef first)
{
    struct emitter *emitter = access->emitter;
    struct diamond diamond = diamond_open(emitter, has_stride(emitter, addresses, first, 0));
    switch_to_other_strides(emitter, &diamond,
                            build_splat(emitter, access_plainly(access, access->type, first, NULL)));
    return diamond_close(emitter, &diamond, scattered_access(access));
}

LLVMValueRef tested_stride_access(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    /* The address of an inactive lane may be poison, which must not reach the branch. */
    LLVMValueRef addresses =
        LLVMBuildFreeze(emitter->builder, vector_of(emitter, access->pointer->source), "");
    LLVMValueRef first = LLVMBuildExtractElement(emitter->builder, addresses, simd_i32(emitter->simd, 0), "");
    struct diamond diamond =
        diamond_open(emitter, has_stride(emitter, addresses, first, access->element_size));
    switch_to_other_strides(emitter, &diamond,
                            access_plainly(access, widen_type(emitter, access->type), first, access->stored));
    return diamond_close(emitter, &diamond,
                         access->stored ? scattered_access(access)
                                        : broadcast_or_gather(access, addresses, first));
}
