/* Moves constant memory to global memory, which has no limit on the number or size of buffers. A constant
 * pointer keeps its type but holds a global address, and every access goes through the pointer's global
 * form: the same computation in the global address space.
 *
 *     %p = getelementptr float, ptr addrspace(4) @table, i64 %i;  load float, ptr addrspace(4) %p
 * becomes
 *     %q = getelementptr float, ptr addrspace(1) @table, i64 %i
 *     load float, ptr addrspace(1) %q, !invariant.load */
#include "base/map.h"
#include "compiler/targets/nvptx/nvptx.h"

struct lowering {
    struct nvptx *gpu;
    LLVMTypeRef global_pointer;
    struct map global_forms;
    ARRAY(LLVMValueRef) unfinished; /* instructions whose global forms still lack their pointer operands */
};

static bool is_constant_pointer(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind && LLVMGetPointerAddressSpace(type) == SPACE_CONSTANT;
}

static void move_variable(struct lowering *lowering, LLVMValueRef variable)
{
    LLVMValueRef moved = LLVMAddGlobalInAddressSpace(lowering->gpu->job->ir, LLVMGlobalGetValueType(variable),
                                                     "table", SPACE_GLOBAL);
    LLVMSetInitializer(moved, LLVMGetInitializer(variable));
    LLVMSetGlobalConstant(moved, true);
    LLVMSetLinkage(moved, LLVMInternalLinkage);
    LLVMSetAlignment(moved, MAX(LLVMGetAlignment(variable), GPU_WIDEST_ACCESS));
    LLVMValueRef address =
        LLVMConstIntToPtr(LLVMConstPtrToInt(moved, lowering->gpu->i64), LLVMTypeOf(variable));
    map_put(&lowering->global_forms, address, moved);
    LLVMReplaceAllUsesWith(variable, address);
    LLVMDeleteGlobal(variable);
}

static LLVMValueRef copy_offset(struct lowering *lowering, LLVMValueRef original, LLVMValueRef base)
{
    unsigned count = LLVMGetNumOperands(original) - 1;
    LLVMValueRef *indices = ARENA_NEW(&lowering->gpu->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = LLVMGetOperand(original, i + 1);
    return LLVMBuildGEPWithNoWrapFlags(lowering->gpu->builder, LLVMGetGEPSourceElementType(original), base,
                                       indices, count, "", LLVMGEPGetNoWrapFlags(original));
}

/* Makes the global form of a pointer that comes from memory, a call or a parameter, by way of an integer. */
static LLVMValueRef reinterpret(struct lowering *lowering, LLVMValueRef pointer)
{
    LLVMBuilderRef builder = lowering->gpu->builder;
    if (LLVMIsAArgument(pointer))
        LLVMPositionBuilderBefore(
            builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetParamParent(pointer))));
    else if (LLVMIsAInstruction(pointer))
        LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(pointer));
    return LLVMBuildIntToPtr(builder, LLVMBuildPtrToInt(builder, pointer, lowering->gpu->i64, ""),
                             lowering->global_pointer, "");
}

static LLVMValueRef global_form_of(struct lowering *lowering, LLVMValueRef pointer);

/* Chains of instructions may be long or circular, so the global form of a phi or a getelementptr starts
 * with placeholder operands, which finish_global_form replaces. */
static LLVMValueRef make_global_form(struct lowering *lowering, LLVMValueRef pointer)
{
    struct nvptx *gpu = lowering->gpu;
    uint64_t offset = 0;
    if (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr)
        return copy_offset(lowering, pointer, global_form_of(lowering, LLVMGetOperand(pointer, 0)));
    if (LLVMIsAInstruction(pointer))
        LLVMPositionBuilderBefore(gpu->builder, pointer);
    if (nvptx_block_offset(gpu, pointer, &offset))
        return LLVMBuildLoad2(gpu->builder, lowering->global_pointer, LLVMGetOperand(pointer, 0), "");
    if (!LLVMIsAPHINode(pointer) && !LLVMIsAGetElementPtrInst(pointer))
        return reinterpret(lowering, pointer);

    ARRAY_PUSH(&gpu->job->arena, lowering->unfinished, pointer);
    if (LLVMIsAPHINode(pointer))
        return LLVMBuildPhi(gpu->builder, lowering->global_pointer, "");
    return copy_offset(lowering, pointer,
                       LLVMBuildFreeze(gpu->builder, LLVMGetPoison(lowering->global_pointer), ""));
}

static LLVMValueRef global_form_of(struct lowering *lowering, LLVMValueRef pointer)
{
    LLVMValueRef global = map_get(&lowering->global_forms, pointer);
    if (!global) {
        global = make_global_form(lowering, pointer);
        map_put(&lowering->global_forms, pointer, global);
    }
    return global;
}

static void finish_global_form(struct lowering *lowering, LLVMValueRef original)
{
    LLVMValueRef global = global_form_of(lowering, original);
    if (LLVMIsAGetElementPtrInst(original)) {
        LLVMSetOperand(global, 0, global_form_of(lowering, LLVMGetOperand(original, 0)));
        return;
    }
    for (unsigned i = 0; i < LLVMCountIncoming(original); i++) {
        LLVMValueRef value = global_form_of(lowering, LLVMGetIncomingValue(original, i));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(original, i);
        LLVMAddIncoming(global, &value, &from, 1);
    }
}

static void lower_copy(struct lowering *lowering, LLVMValueRef copy)
{
    LLVMValueRef source = global_form_of(lowering, LLVMGetOperand(copy, 1));
    unsigned alignments[2] = {1, 1};
    for (unsigned i = 0; i < 2; i++) {
        LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(copy, i + 1, ir_attribute_kind("align"));
        if (alignment)
            alignments[i] = LLVMGetEnumAttributeValue(alignment);
    }
    LLVMPositionBuilderBefore(lowering->gpu->builder, copy);
    LLVMBuildMemCpy(lowering->gpu->builder, LLVMGetOperand(copy, 0), alignments[0], source, alignments[1],
                    LLVMGetOperand(copy, 2));
    LLVMInstructionEraseFromParent(copy);
}

static void lower_access(struct lowering *lowering, LLVMValueRef instruction)
{
    const struct job *job = lowering->gpu->job;
    LLVMContextRef context = job->context;
    if (LLVMIsALoadInst(instruction) && is_constant_pointer(LLVMGetOperand(instruction, 0))) {
        LLVMSetOperand(instruction, 0, global_form_of(lowering, LLVMGetOperand(instruction, 0)));
        /* Constant memory is invariant except in the initialiser, which stores the program-scope
         * constants. */
        if (job->kernel != job->module->initializer)
            LLVMSetMetadata(instruction, ir_metadata_kind(instruction, "invariant.load"),
                            LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
    } else if (LLVMIsAStoreInst(instruction) && is_constant_pointer(LLVMGetOperand(instruction, 1))) {
        /* A program can store to constant memory only through a cast, but the back end would fail on it. */
        LLVMSetOperand(instruction, 1, global_form_of(lowering, LLVMGetOperand(instruction, 1)));
    } else if (LLVMIsAAddrSpaceCastInst(instruction) && is_constant_pointer(LLVMGetOperand(instruction, 0))) {
        LLVMValueRef global = global_form_of(lowering, LLVMGetOperand(instruction, 0));
        LLVMPositionBuilderBefore(lowering->gpu->builder, instruction);
        ir_replace(instruction,
                   LLVMBuildPointerCast(lowering->gpu->builder, global, LLVMTypeOf(instruction), ""));
    } else if ((LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction)) &&
               is_constant_pointer(LLVMGetOperand(instruction, 1))) {
        lower_copy(lowering, instruction);
    }
}

void nvptx_lower_constant_space(struct nvptx *gpu)
{
    struct lowering lowering = {gpu, LLVMPointerTypeInContext(gpu->job->context, SPACE_GLOBAL),
                                .global_forms.arena = &gpu->job->arena};
    IR_FOR_EACH(LLVMValueRef, variable, LLVMGetFirstGlobal(gpu->job->ir), LLVMGetNextGlobal)
    {
        if (is_constant_pointer(variable))
            move_variable(&lowering, variable);
    }
    FOR_EACH_FUNCTION (function, gpu->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                lower_access(&lowering, instruction);
    while (lowering.unfinished.count)
        finish_global_form(&lowering, lowering.unfinished.items[--lowering.unfinished.count]);
}
