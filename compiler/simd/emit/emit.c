/* Builds a vector function for the kernel and for each function that it calls, and dispatches each
 * instruction by its shape and kind. It expects the normal form that normal_form.c asserts, and replaces
 * simd->kernel.
 *
 * An affine parameter is passed as its scalar bases, so a uniform one stays as it is. A callee that may run
 * with inactive lanes takes its mask as a last parameter, of integer type. */
#include "compiler/simd/emit/emit.h"

#include <llvm-c/DebugInfo.h>

/* Tells whether a call can be dropped. A sub-group barrier can, because a sub-group's lanes run together. */
static bool is_hint(LLVMValueRef call)
{
    static const char *const hints[] = {"llvm.lifetime.", "llvm.assume",    "llvm.experimental.noalias.",
                                        "llvm.prefetch",  "llvm.donothing", "llvm.sideeffect"};
    for (size_t i = 0; i < COUNT_OF(hints) && ir_callee(call); i++)
        if (ir_name_starts(ir_callee(call), hints[i]))
            return true;
    return primitive_of(call) == PRIMITIVE_SUB_GROUP_BARRIER;
}

static LLVMValueRef call_vector_function(struct emitter *emitter, LLVMValueRef call,
                                         const struct analysis *callee)
{
    unsigned count = 0;
    LLVMValueRef *arguments =
        ARENA_NEW(emitter->simd->arena, LLVMValueRef, LLVMGetNumArgOperands(call) * SIMD_MAX_ROWS + 1);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        struct shape shape = shape_of(callee, LLVMGetParam(callee->function, i));
        for (unsigned row = 0; row < row_count(emitter, shape); row++)
            arguments[count++] = shape.kind == SHAPE_AFFINE ? value_of(emitter, argument)->bases[row]
                                                            : vector_of(emitter, argument);
    }
    arguments[count] = mask_bits(emitter, emitter->mask);
    LLVMValueRef function = map_get(emitter->functions, callee->function);
    return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(function), function, arguments,
                          callee->masked ? count + 1 : count, "");
}

/* Emits an instruction that is varying or has no result. Returns the widened result, if there is one. */
static LLVMValueRef emit_varying(struct emitter *emitter, LLVMValueRef instruction)
{
    enum primitive primitive = primitive_of(instruction);
    const struct analysis *callee =
        ir_callee(instruction) ? map_get(&emitter->analyses->by_function, ir_callee(instruction)) : NULL;
    if (callee)
        return call_vector_function(emitter, instruction, callee);
    if (primitive == PRIMITIVE_SHUFFLE)
        return emit_sub_group_primitive(emitter, instruction);
    if (primitive == PRIMITIVE_BARRIER || primitive == PRIMITIVE_YIELD || LLVMIsAFenceInst(instruction))
        return emit_for_row(emitter, instruction, 0);
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
        return emit_access(emitter, instruction);
    if (ir_accessed_pointer(instruction))
        return emit_atomic_update(emitter, instruction);
    if (instruction_is_division(instruction))
        return emit_varying_division(emitter, instruction);
    return instruction_is_pure(instruction) ? emit_widened(emitter, instruction)
                                            : emit_scalarised_loop(emitter, instruction);
}

static LLVMValueRef copy_variable(struct emitter *emitter, LLVMValueRef variable)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef copy = simd_variable(simd, LLVMArrayType2(simd->i8, simd_variable_size(simd, variable)));
    LLVMSetAlignment(copy, LLVMGetAlignment(variable));
    return copy;
}

void emit_instruction(struct emitter *emitter, LLVMValueRef instruction)
{
    if (is_hint(instruction))
        return;
    struct shape shape = shape_of(emitter->analysis, instruction);
    if (shape.kind == SHAPE_VARYING || type_is(LLVMTypeOf(instruction), LLVMVoidTypeKind)) {
        LLVMValueRef vector = emit_varying(emitter, instruction);
        value_define(emitter, instruction)->vector = vector;
        return;
    }
    struct value *value = value_define(emitter, instruction);
    if (LLVMIsAAllocaInst(instruction)) {
        value->bases[0] = copy_variable(emitter, instruction);
        value_fill_rows(emitter, value);
    } else if (LLVMIsALoadInst(instruction)) {
        emit_row_load(emitter, instruction, value);
    } else {
        emit_affine(emitter, instruction, value);
    }
}

static LLVMValueRef declare(struct emitter emitter, const struct analysis *analysis)
{
    struct simd *simd = emitter.simd;
    emitter.analysis = analysis;
    unsigned count = 0;
    LLVMTypeRef *types =
        ARENA_NEW(simd->arena, LLVMTypeRef, LLVMCountParams(analysis->function) * SIMD_MAX_ROWS + 1);
    for (unsigned i = 0; i < LLVMCountParams(analysis->function); i++) {
        LLVMValueRef parameter = LLVMGetParam(analysis->function, i);
        struct shape shape = shape_of(analysis, parameter);
        for (unsigned row = 0; row < row_count(&emitter, shape); row++)
            types[count++] = shape.kind == SHAPE_AFFINE ? base_type(&emitter, parameter)
                                                        : widen_type(&emitter, LLVMTypeOf(parameter));
    }
    types[count] = LLVMIntTypeInContext(simd->context, emitter.width);
    if (analysis->masked && analysis->function != simd->kernel)
        count++;
    LLVMTypeRef result = widen_type(&emitter, LLVMGetReturnType(LLVMGlobalGetValueType(analysis->function)));
    LLVMValueRef function =
        LLVMAddFunction(simd->job->ir, arena_print(simd->arena, "%s.vector", ir_name(analysis->function)),
                        LLVMFunctionType(result, types, count, false));
    LLVMSetLinkage(function, analysis->function == simd->kernel ? LLVMExternalLinkage : LLVMInternalLinkage);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    return function;
}

/* Builds the kernel's initial mask: the lanes that lie inside the group. */
static LLVMValueRef kernel_mask(struct emitter *emitter)
{
    struct simd *simd = emitter->simd;
    LLVMValueRef mask = mask_full(emitter), positions[SIMD_MAX_WIDTH];
    for (unsigned axis = 0; axis < 2; axis++) {
        if (!layout_is_ragged(simd, axis))
            continue;
        for (unsigned lane = 0; lane < emitter->width; lane++)
            positions[lane] =
                simd_i32(simd, axis ? lane / simd->layout.columns : lane % simd->layout.columns);
        LLVMValueRef remaining_lanes =
            build_splat(emitter, primitive_call(simd, PRIMITIVE_REMAINING_LANES, axis));
        mask = mask_and(emitter, mask,
                        LLVMBuildICmp(emitter->builder, LLVMIntSLT,
                                      LLVMConstVector(positions, emitter->width), remaining_lanes, ""));
    }
    return mask;
}

static void emit_function(struct emitter emitter, const struct analysis *analysis)
{
    struct simd *simd = emitter.simd;
    LLVMValueRef function = map_get(emitter.functions, analysis->function);
    emitter.analysis = analysis;
    LLVMPositionBuilderAtEnd(emitter.builder, LLVMAppendBasicBlockInContext(simd->context, function, ""));
    for (unsigned i = 0, next = 0; i < LLVMCountParams(analysis->function); i++) {
        struct value *value = value_define(&emitter, LLVMGetParam(analysis->function, i));
        if (value->shape.kind == SHAPE_AFFINE)
            for (unsigned row = 0; row < row_count(&emitter, value->shape); row++)
                value->bases[row] = LLVMGetParam(function, next++);
        else
            value->vector = LLVMGetParam(function, next++);
        value_fill_rows(&emitter, value);
    }
    emitter.mask = mask_full(&emitter);
    if (analysis->function == simd->kernel)
        emitter.mask = kernel_mask(&emitter);
    else if (analysis->masked)
        emitter.mask =
            LLVMBuildBitCast(emitter.builder, LLVMGetLastParam(function), LLVMTypeOf(emitter.mask), "");

    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    emitter.result = type_is(type, LLVMVoidTypeKind) ? NULL : simd_variable(simd, type);
    emit_control(&emitter);
    if (emitter.result)
        LLVMBuildRet(emitter.builder, LLVMBuildLoad2(emitter.builder, type, emitter.result, ""));
    else
        LLVMBuildRetVoid(emitter.builder);
}

bool simd_emit(struct simd *simd)
{
    struct analyses analyses;
    if (!analyses_build(&analyses, simd))
        return false;
    assert_normal_form(simd, &analyses);
    if (!simd->lanes_are_iterations)
        simd_mark_streams(analyses.functions.items[0]);
    struct map functions = {.arena = simd->arena};
    struct emitter emitter = {simd,
                              simd->builder,
                              &analyses,
                              .functions = &functions,
                              .width = simd->layout.width,
                              .values.arena = simd->arena,
                              .phis.arena = simd->arena,
                              .bounded_bases.arena = simd->arena};
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    for (size_t i = 0; i < analyses.functions.count; i++)
        map_put(&functions, analyses.functions.items[i]->function,
                declare(emitter, analyses.functions.items[i]));
    for (size_t i = 0; i < analyses.functions.count; i++)
        emit_function(emitter, analyses.functions.items[i]);

    LLVMValueRef scalar = simd->kernel;
    simd->kernel = map_get(&functions, scalar);
    LLVMDeleteFunction(scalar);
    return true;
}
