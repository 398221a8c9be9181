/* Translates loads of SPIR-V's built-in variables into calls of OpenCL C's work-item functions. */
#include "compiler/spirv/reader.h"

/* The type of a variable: size_t, a vector of three size_t, uint, or uint4. */
enum form { ONE_SIZE, THREE_SIZES, ONE_NUMBER, BALLOT };

static const struct built_in {
    SpvBuiltIn variable;
    enum form form;
    const char *function;
} built_ins[] = {
    {SpvBuiltInGlobalInvocationId, THREE_SIZES, "get_global_id"},
    {SpvBuiltInLocalInvocationId, THREE_SIZES, "get_local_id"},
    {SpvBuiltInWorkgroupId, THREE_SIZES, "get_group_id"},
    {SpvBuiltInGlobalSize, THREE_SIZES, "get_global_size"},
    {SpvBuiltInWorkgroupSize, THREE_SIZES, "get_local_size"},
    {SpvBuiltInEnqueuedWorkgroupSize, THREE_SIZES, "get_enqueued_local_size"},
    {SpvBuiltInNumWorkgroups, THREE_SIZES, "get_num_groups"},
    {SpvBuiltInGlobalOffset, THREE_SIZES, "get_global_offset"},
    {SpvBuiltInGlobalLinearId, ONE_SIZE, "get_global_linear_id"},
    {SpvBuiltInLocalInvocationIndex, ONE_SIZE, "get_local_linear_id"},
    {SpvBuiltInWorkDim, ONE_NUMBER, "get_work_dim"},
    {SpvBuiltInSubgroupSize, ONE_NUMBER, "get_sub_group_size"},
    {SpvBuiltInSubgroupMaxSize, ONE_NUMBER, "get_max_sub_group_size"},
    {SpvBuiltInNumSubgroups, ONE_NUMBER, "get_num_sub_groups"},
    {SpvBuiltInNumEnqueuedSubgroups, ONE_NUMBER, "get_enqueued_num_sub_groups"},
    {SpvBuiltInSubgroupId, ONE_NUMBER, "get_sub_group_id"},
    {SpvBuiltInSubgroupLocalInvocationId, ONE_NUMBER, "get_sub_group_local_id"},
    {SpvBuiltInSubgroupEqMask, BALLOT, "get_sub_group_eq_mask"},
    {SpvBuiltInSubgroupGeMask, BALLOT, "get_sub_group_ge_mask"},
    {SpvBuiltInSubgroupGtMask, BALLOT, "get_sub_group_gt_mask"},
    {SpvBuiltInSubgroupLeMask, BALLOT, "get_sub_group_le_mask"},
    {SpvBuiltInSubgroupLtMask, BALLOT, "get_sub_group_lt_mask"},
};

static struct value call(struct reader *reader, const struct built_in *built_in)
{
    if (built_in->form != THREE_SIZES) {
        const struct type *scalar = built_in->form == ONE_SIZE ? reader->i64 : reader->i32;
        return spirv_call(reader, spirv_vector_type(reader, scalar, built_in->form == BALLOT ? 4 : 1),
                          built_in->function, "u", NULL, 0);
    }
    struct value sizes = {NULL, spirv_vector_type(reader, reader->i64, 3)};
    for (uint32_t dimension = 0; dimension < 3; dimension++) {
        struct value size = spirv_call(reader, reader->i64, built_in->function, "u",
                                       SPIRV_LIST(spirv_number(reader->i32, dimension)));
        sizes.ir = spirv_set_component(reader, sizes.type, sizes.ir, dimension, size.ir);
    }
    return sizes;
}

LLVMValueRef spirv_load_built_in(struct reader *reader, const struct entity *variable)
{
    uint32_t wanted = variable->decorations.built_in - 1;
    const struct type *type = variable->value.type->element;
    for (size_t i = 0; i < COUNT_OF(built_ins); i++) {
        if (built_ins[i].variable != wanted)
            continue;
        struct value value = call(reader, &built_ins[i]);
        spirv_require(reader,
                      spirv_scalar(type)->kind == TYPE_INTEGER &&
                          spirv_components(type) == spirv_components(value.type),
                      "a built-in variable has the wrong type");
        return LLVMBuildIntCast2(reader->builder, value.ir, type->ir, false, "");
    }
    spirv_fail(reader, "built-in variable %u is not one of OpenCL's", wanted);
}
