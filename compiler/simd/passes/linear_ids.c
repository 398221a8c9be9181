/* Computes local and global ids from the lane number, for a kernel that uses sub-groups. Its vectors hold
 * consecutive linear local ids, not tiles. The pass expects all id queries to be in the kernel itself, and
 * leaves none.
 *
 *     local_id(1)    =>    (sub_group_id() * width + lane()) / local_size(0) % local_size(1) */
#include "compiler/simd/simd.h"

static bool is_last_dimension(const struct simd *simd, unsigned dimension)
{
    for (unsigned later = dimension + 1; later < 3; later++)
        if (simd_known_local_size(simd, later) != 1)
            return false;
    return true;
}

static LLVMValueRef local_id(struct simd *simd, unsigned dimension)
{
    LLVMBuilderRef builder = simd->builder;
    if (simd_known_local_size(simd, dimension) == 1)
        return simd_i64(simd, 0);
    LLVMValueRef id = LLVMBuildNSWMul(builder, primitive_call(simd, PRIMITIVE_SUB_GROUP_ID, 0),
                                      simd_i32(simd, job_sub_group_size(simd->job)), "");
    id = LLVMBuildNSWAdd(builder, id, primitive_call(simd, PRIMITIVE_LANE, 0), "");
    for (unsigned i = 0; i <= dimension; i++) {
        LLVMValueRef size = LLVMBuildTrunc(builder, simd_local_size(simd, i), simd->i32, "");
        if (i < dimension ? simd_known_local_size(simd, i) != 1 : !is_last_dimension(simd, dimension))
            id = LLVMBuildBinOp(builder, i < dimension ? LLVMUDiv : LLVMURem, id, size, "");
    }
    return LLVMBuildSExt(builder, id, simd->i64, "");
}

void simd_linearise_ids(struct simd *simd)
{
    FOR_EACH_BLOCK (block, simd->kernel) {
        FOR_EACH_INSTRUCTION (call, block) {
            enum primitive primitive = primitive_of(call);
            if (primitive != PRIMITIVE_LOCAL_ID && primitive != PRIMITIVE_GLOBAL_ID)
                continue;
            unsigned dimension = primitive_dimension(call);
            LLVMPositionBuilderBefore(simd->builder, call);
            LLVMValueRef id = local_id(simd, dimension);
            if (primitive == PRIMITIVE_GLOBAL_ID)
                id = LLVMBuildAdd(simd->builder,
                                  simd_first_global_id(simd, dimension,
                                                       primitive_call(simd, PRIMITIVE_GROUP_ID, dimension)),
                                  id, "");
            ir_replace(call, id);
        }
    }
}
