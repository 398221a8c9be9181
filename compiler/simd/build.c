/* Helpers for inspecting and building scalar IR, which all stages of the vectoriser use. */
#include "compiler/simd/simd.h"

#include <string.h>

unsigned type_field_count(LLVMTypeRef aggregate)
{
    return type_is(aggregate, LLVMStructTypeKind) ? LLVMCountStructElementTypes(aggregate)
                                                  : LLVMGetArrayLength2(aggregate);
}

LLVMTypeRef type_field(LLVMTypeRef aggregate, unsigned index)
{
    return type_is(aggregate, LLVMStructTypeKind) ? LLVMStructGetTypeAtIndex(aggregate, index)
                                                  : LLVMGetElementType(aggregate);
}

LLVMValueRef simd_constant(LLVMTypeRef type, int64_t value)
{
    unsigned bits = LLVMGetIntTypeWidth(type);
    return LLVMConstInt(type, bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : (uint64_t)value, bits > 64);
}

bool simd_is_constant(LLVMValueRef value, int64_t *number)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!LLVMIsAConstantInt(value) || !type_is(type, LLVMIntegerTypeKind) || LLVMGetIntTypeWidth(type) > 64)
        return false;
    *number = LLVMConstIntGetSExtValue(value);
    return true;
}

LLVMValueRef simd_current_function(const struct simd *simd)
{
    return LLVMGetBasicBlockParent(LLVMGetInsertBlock(simd->builder));
}

LLVMBasicBlockRef simd_new_block(const struct simd *simd, const char *name)
{
    return LLVMAppendBasicBlockInContext(simd->context, simd_current_function(simd), name);
}

LLVMValueRef simd_variable(struct simd *simd, LLVMTypeRef type)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(simd_current_function(simd));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(simd->context);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    LLVMSetAlignment(variable, MIN(LLVMGetAlignment(variable), 64));
    return variable;
}

LLVMValueRef simd_scratch(struct simd *simd, LLVMTypeRef type)
{
    LLVMValueRef variable = simd_variable(simd, type);
    simd_mark(variable, MARK_SCRATCH);
    return variable;
}

void simd_position_at_end(struct simd *simd, LLVMBasicBlockRef block)
{
    LLVMPositionBuilder(simd->builder, block, LLVMGetBasicBlockTerminator(block));
}

void simd_expect(LLVMValueRef branch)
{
    LLVMContextRef context = LLVMGetValueContext(branch);
    LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(context, "branch_weights", strlen("branch_weights")),
                                 LLVMValueAsMetadata(LLVMConstInt(i32, 200, false)),
                                 LLVMValueAsMetadata(LLVMConstInt(i32, 1, false))};
    LLVMSetMetadata(branch, ir_metadata_kind(branch, "prof"),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, weights, COUNT_OF(weights))));
}

bool simd_is_unlikely(LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(from),
                 weights = LLVMGetMetadata(branch, ir_metadata_kind(branch, "prof"));
    if (!weights || LLVMGetNumSuccessors(branch) != 2)
        return false;
    int count = LLVMGetNumOperands(weights);
    uint64_t first = LLVMConstIntGetZExtValue(LLVMGetOperand(weights, count - 2));
    uint64_t second = LLVMConstIntGetZExtValue(LLVMGetOperand(weights, count - 1));
    return LLVMGetSuccessor(branch, 1) == to ? 100 * second < first : 100 * first < second;
}

uint64_t simd_variable_size(const struct simd *simd, LLVMValueRef variable)
{
    int64_t count = 1;
    simd_is_constant(LLVMGetOperand(variable, 0), &count);
    return count * LLVMABISizeOfType(simd->data, LLVMGetAllocatedType(variable));
}

void simd_drop_lifetime_markers(LLVMValueRef variable)
{
    FOR_EACH_USE (use, variable) {
        LLVMValueRef callee = ir_callee(LLVMGetUser(use));
        if (callee && ir_name_starts(callee, "llvm.lifetime."))
            LLVMInstructionEraseFromParent(LLVMGetUser(use));
    }
}

/* Makes `user` load `value` from `variable`, unless it uses the value in the block that defines it. */
static void reload_operands(struct simd *simd, LLVMValueRef user, LLVMValueRef value, LLVMValueRef variable)
{
    LLVMValueRef load = NULL;
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        if (LLVMGetOperand(user, i) != value)
            continue;
        LLVMValueRef place =
            LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, i)) : user;
        if (LLVMGetInstructionParent(place) == LLVMGetInstructionParent(value))
            continue;
        if (!load || LLVMGetNextInstruction(load) != place) {
            LLVMPositionBuilderBefore(simd->builder, place);
            load = LLVMBuildLoad2(simd->builder, LLVMTypeOf(value), variable, "");
        }
        LLVMSetOperand(user, i, load);
    }
}

void simd_demote(struct simd *simd, LLVMValueRef instruction, LLVMValueRef variable)
{
    ARRAY(LLVMValueRef) users = {0};
    FOR_EACH_USE (use, instruction)
        ARRAY_PUSH(simd->arena, users, LLVMGetUser(use));
    for (size_t i = 0; i < users.count; i++)
        reload_operands(simd, users.items[i], instruction, variable);

    LLVMPositionBuilderBefore(simd->builder, ir_skip_phis(LLVMGetNextInstruction(instruction)));
    LLVMBuildStore(simd->builder, instruction, variable);
}

LLVMValueRef simd_align_pointer(struct simd *simd, LLVMValueRef pointer, unsigned alignment)
{
    LLVMValueRef negated =
        LLVMBuildNeg(simd->builder, LLVMBuildPtrToInt(simd->builder, pointer, simd->i64, ""), "");
    return simd_offset_pointer(simd, pointer,
                               LLVMBuildAnd(simd->builder, negated, simd_i64(simd, alignment - 1), ""));
}

LLVMValueRef simd_offset_pointer(struct simd *simd, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMIsNull(bytes) && LLVMTypeOf(bytes) == simd->i64
               ? pointer
               : LLVMBuildGEP2(simd->builder, simd->i8, pointer, &bytes, 1, "");
}

LLVMValueRef simd_load(struct simd *simd, LLVMTypeRef type, LLVMValueRef pointer, unsigned alignment)
{
    LLVMValueRef load = LLVMBuildLoad2(simd->builder, type, pointer, "");
    LLVMSetAlignment(load, alignment);
    return load;
}

LLVMValueRef simd_store(struct simd *simd, LLVMValueRef value, LLVMValueRef pointer, unsigned alignment)
{
    LLVMValueRef store = LLVMBuildStore(simd->builder, value, pointer);
    LLVMSetAlignment(store, alignment);
    return store;
}

LLVMValueRef simd_intrinsic(struct simd *simd, const char *name, unsigned count, LLVMValueRef *arguments)
{
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    return ir_call_intrinsic(simd->builder, name, &type, 1, arguments, count);
}

void simd_mark(LLVMValueRef instruction, const char *mark)
{
    LLVMContextRef context = LLVMGetValueContext(instruction);
    LLVMValueRef empty = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0));
    LLVMSetMetadata(instruction, ir_metadata_kind(instruction, mark), empty);
}

bool simd_is_marked(LLVMValueRef instruction, const char *mark)
{
    return LLVMHasMetadata(instruction) && LLVMGetMetadata(instruction, ir_metadata_kind(instruction, mark));
}

LLVMTypeRef access_type(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:          return LLVMTypeOf(instruction);
    case LLVMStore:         return LLVMTypeOf(LLVMGetOperand(instruction, 0));
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return LLVMTypeOf(LLVMGetOperand(instruction, 1));
    default:                return NULL;
    }
}

static bool call_is_pure(LLVMValueRef call)
{
    enum primitive primitive = primitive_of(call);
    if (primitive)
        return primitive <= PRIMITIVE_IS_PRIVATE;
    LLVMValueRef callee = ir_callee(call);
    if (callee && ir_name_starts(callee, ELEMENTWISE_PREFIX))
        return true;
    return callee && LLVMGetIntrinsicID(callee) &&
           ir_has_attribute(callee, LLVMAttributeFunctionIndex, "speculatable");
}

bool instruction_is_pure(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall:   return call_is_pure(instruction);
    case LLVMAlloca:
    case LLVMPHI:
    case LLVMFence:
    case LLVMVAArg:  return false;
    default:         return !ir_accessed_pointer(instruction) && !LLVMIsATerminatorInst(instruction);
    }
}

bool instruction_is_rematerialisable(LLVMValueRef instruction)
{
    return instruction_is_pure(instruction) ||
           (LLVMIsALoadInst(instruction) && simd_is_marked(instruction, "invariant.load"));
}

unsigned instruction_cost(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode >= LLVMUDiv && opcode <= LLVMFRem)
        return 8;
    switch (opcode) {
    case LLVMCall: {
        LLVMValueRef callee = ir_callee(instruction);
        if (!callee || !LLVMIsDeclaration(callee))
            return 50;
        return ir_name_starts(callee, "llvm.sqrt") ? 8 : 1;
    }
    case LLVMGetElementPtr:
    case LLVMPHI:
    case LLVMFreeze:
    case LLVMBitCast:
    case LLVMBr:
    case LLVMExtractElement:
    case LLVMInsertElement:  return 0;
    default:                 return 1;
    }
}

bool function_is_marked_scalarised(LLVMValueRef function)
{
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, SCALARISED_ATTRIBUTE,
                                         strlen(SCALARISED_ATTRIBUTE));
}

bool function_is_scalarised(LLVMValueRef function)
{
    if (!ir_has_attribute(function, LLVMAttributeFunctionIndex, "cold"))
        return function_is_marked_scalarised(function);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (call, block)
            if (ir_callee(call) && !LLVMIsDeclaration(ir_callee(call)))
                return false;
    return true;
}

void offset_sum_add(const struct simd *simd, struct offset_sum *sum, LLVMValueRef element_pointer)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element_pointer);
    for (int i = 1; i < LLVMGetNumOperands(element_pointer); i++) {
        LLVMValueRef index = LLVMGetOperand(element_pointer, i);
        int64_t number = 0;
        bool is_constant = simd_is_constant(index, &number);
        if (i > 1 && type_is(type, LLVMStructTypeKind)) {
            sum->constant = (int64_t)(sum->constant + LLVMOffsetOfElement(simd->data, type, number));
            type = LLVMStructGetTypeAtIndex(type, number);
            continue;
        }
        if (i > 1)
            type = LLVMGetElementType(type);
        uint64_t scale = LLVMABISizeOfType(simd->data, type);
        if (is_constant)
            sum->constant = (int64_t)(sum->constant + number * scale);
        else
            ARRAY_PUSH(simd->arena, sum->terms, (struct offset_term){index, (int64_t)scale});
    }
}

bool simd_block_offset(const struct simd *simd, LLVMValueRef pointer, int64_t *offset)
{
    struct offset_sum sum = {0};
    for (; LLVMIsAGetElementPtrInst(pointer) && !sum.terms.count; pointer = LLVMGetOperand(pointer, 0))
        offset_sum_add(simd, &sum, pointer);
    *offset = sum.constant;
    return !sum.terms.count && pointer == LLVMGetParam(simd->kernel, 0);
}
