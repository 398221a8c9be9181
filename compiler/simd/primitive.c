/* Recognises and builds calls of the vectoriser's primitives, and reads the sizes of the launch. */
#include "compiler/simd/simd.h"

#include <string.h>

static const char *const names[] = {
    [PRIMITIVE_GLOBAL_ID] = "__weft_global_id",
    [PRIMITIVE_LOCAL_ID] = "__weft_local_id",
    [PRIMITIVE_SUB_GROUP_ID] = "__weft_sub_group_id",
    [PRIMITIVE_REMAINING_LANES] = "__weft_remaining_lanes",
    [PRIMITIVE_GROUP_ID] = "__weft_group_id",
    [PRIMITIVE_LOCAL_BASE] = "__weft_local_base",
    [PRIMITIVE_THREAD_COPIES] = "__weft_thread_copies",
    [PRIMITIVE_LANE] = "__weft_lane",
    [PRIMITIVE_IS_LOCAL] = "__weft_is_local",
    [PRIMITIVE_IS_PRIVATE] = "__weft_is_private",
    [PRIMITIVE_CLOCK] = "__weft_clock",
    [PRIMITIVE_BARRIER] = "__weft_barrier",
    [PRIMITIVE_YIELD] = "__weft_yield",
    [PRIMITIVE_SUB_GROUP_BARRIER] = "__weft_sub_group_barrier",
    [PRIMITIVE_ACTIVE_LANES] = "__weft_active_lanes",
    [PRIMITIVE_BALLOT] = "__weft_ballot",
    [PRIMITIVE_SHUFFLE] = "__weft_shuffle",
};

enum primitive primitive_of(LLVMValueRef value)
{
    LLVMValueRef callee = ir_callee(value);
    if (!callee || LLVMGetIntrinsicID(callee) || !ir_name_starts(callee, "__weft_"))
        return PRIMITIVE_NONE;
    const char *name = ir_name(callee);
    for (unsigned i = PRIMITIVE_NONE + 1; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return i;
    return PRIMITIVE_NONE;
}

bool primitive_is_used(const struct simd *simd, enum primitive primitive)
{
    LLVMValueRef function = LLVMGetNamedFunction(simd->job->ir, names[primitive]);
    return function && LLVMGetFirstUse(function);
}

void primitive_erase_calls(const struct simd *simd, enum primitive primitive)
{
    LLVMValueRef function = LLVMGetNamedFunction(simd->job->ir, names[primitive]);
    while (function && LLVMGetFirstUse(function))
        LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(function)));
}

unsigned primitive_dimension(LLVMValueRef call)
{
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
}

static LLVMTypeRef primitive_type(const struct simd *simd, enum primitive primitive)
{
    LLVMTypeRef dimension = simd->i32;
    switch (primitive) {
    case PRIMITIVE_GLOBAL_ID:
    case PRIMITIVE_LOCAL_ID:
    case PRIMITIVE_GROUP_ID:        return LLVMFunctionType(simd->i64, &dimension, 1, false);
    case PRIMITIVE_REMAINING_LANES: return LLVMFunctionType(simd->i32, &dimension, 1, false);
    case PRIMITIVE_LOCAL_BASE:
        return LLVMFunctionType(LLVMPointerTypeInContext(simd->context, SPACE_LOCAL), NULL, 0, false);
    case PRIMITIVE_THREAD_COPIES:
        return LLVMFunctionType(LLVMPointerTypeInContext(simd->context, SPACE_GLOBAL), NULL, 0, false);
    case PRIMITIVE_YIELD: return LLVMFunctionType(LLVMVoidTypeInContext(simd->context), NULL, 0, false);
    default:              return LLVMFunctionType(simd->i32, NULL, 0, false);
    }
}

LLVMValueRef simd_declare_pure(struct simd *simd, const char *name, LLVMTypeRef type)
{
    static const char *const attributes[] = {"nounwind", "memory", "willreturn", "speculatable"};
    LLVMValueRef function = LLVMAddFunction(simd->job->ir, name, type);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        ir_add_attribute(function, LLVMAttributeFunctionIndex, attributes[i], 0);
    return function;
}

LLVMValueRef primitive_call(struct simd *simd, enum primitive primitive, unsigned dimension)
{
    LLVMTypeRef type = primitive_type(simd, primitive);
    LLVMValueRef function = LLVMGetNamedFunction(simd->job->ir, names[primitive]);
    if (!function && primitive == PRIMITIVE_YIELD) {
        function = LLVMAddFunction(simd->job->ir, names[primitive], type);
        ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
        ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
    } else if (!function) {
        function = simd_declare_pure(simd, names[primitive], type);
    }
    LLVMValueRef argument = simd_i32(simd, dimension);
    return LLVMBuildCall2(simd->builder, type, function, &argument, LLVMCountParamTypes(type), "");
}

uint32_t simd_known_local_size(const struct simd *simd, unsigned dimension)
{
    return simd->local_size[dimension];
}

uint32_t simd_known_group_size(const struct simd *simd)
{
    return simd->local_size[0] * simd->local_size[1] * simd->local_size[2];
}

uint32_t simd_local_size_multiple(const struct simd *simd, unsigned dimension)
{
    if (simd->merging.is_ragged && dimension == simd_merged_dimension(simd))
        return 1;
    uint32_t size = simd_known_local_size(simd, dimension);
    return size ? size & -size : MAX(simd->job->specialization->size_multiple[dimension], 1);
}

LLVMValueRef simd_header_field(struct simd *simd, size_t offset, LLVMTypeRef type)
{
    LLVMValueRef block = LLVMGetParam(simd_current_function(simd), 0);
    LLVMValueRef field = simd_offset_pointer(simd, block, simd_i64(simd, (int64_t)offset));
    LLVMValueRef value = LLVMBuildLoad2(simd->builder, type, field, "");
    simd_mark(value, "invariant.load");
    return LLVMBuildZExtOrBitCast(simd->builder, value, simd->i64, "");
}

static LLVMValueRef size_field(struct simd *simd, size_t offset, unsigned dimension, uint32_t known)
{
    return known ? simd_i64(simd, known)
                 : simd_header_field(simd, offset + dimension * sizeof(uint32_t), simd->i32);
}

LLVMValueRef simd_local_size(struct simd *simd, unsigned dimension)
{
    return size_field(simd, offsetof(struct launch_header, local_size), dimension,
                      simd->local_size[dimension]);
}

LLVMValueRef simd_first_global_id(struct simd *simd, unsigned dimension, LLVMValueRef group_id)
{
    uint32_t known =
        simd->merging.is_on ? simd->job->specialization->local_size[dimension] : simd->local_size[dimension];
    LLVMValueRef size =
        size_field(simd, offsetof(struct launch_header, enqueued_local_size), dimension, known);
    LLVMValueRef id = LLVMBuildMul(simd->builder, group_id, size, "");
    if (simd->job->specialization->zero_offset)
        return id;
    size_t offset = offsetof(struct launch_header, global_offset) + dimension * sizeof(uint64_t);
    return LLVMBuildAdd(simd->builder, id, simd_header_field(simd, offset, simd->i64), "");
}
