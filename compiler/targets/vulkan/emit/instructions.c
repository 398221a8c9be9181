/* Translates the instructions that compute values. */
#include "compiler/targets/vulkan/emit/emitter.h"

#include <string.h>

static const uint32_t *one_part(struct emitter *emitter, uint32_t id)
{
    return arena_copy(emitter->arena, &id, sizeof id);
}

static size_t part_count(struct emitter *emitter, LLVMTypeRef type)
{
    return emitter_parts_of(emitter, type)->count;
}

/* ---- Arithmetic ---- */

static SpvOp arithmetic_opcode(LLVMValueRef instruction, bool is_boolean)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMGetElementPtr: return SpvOpIAdd;
    case LLVMSub:           return SpvOpISub;
    case LLVMMul:           return SpvOpIMul;
    case LLVMUDiv:          return SpvOpUDiv;
    case LLVMSDiv:          return SpvOpSDiv;
    case LLVMURem:          return SpvOpUMod;
    case LLVMShl:           return SpvOpShiftLeftLogical;
    case LLVMLShr:          return SpvOpShiftRightLogical;
    case LLVMAShr:          return SpvOpShiftRightArithmetic;
    case LLVMAnd:           return is_boolean ? SpvOpLogicalAnd : SpvOpBitwiseAnd;
    case LLVMOr:            return is_boolean ? SpvOpLogicalOr : SpvOpBitwiseOr;
    case LLVMXor:           return is_boolean ? SpvOpLogicalNotEqual : SpvOpBitwiseXor;
    case LLVMFNeg:          return SpvOpFNegate;
    case LLVMFAdd:          return SpvOpFAdd;
    case LLVMFSub:          return SpvOpFSub;
    case LLVMFMul:          return SpvOpFMul;
    case LLVMFDiv:          return SpvOpFDiv;
    case LLVMSExt:          return SpvOpSConvert;
    case LLVMFPToUI:        return SpvOpConvertFToU;
    case LLVMFPToSI:        return SpvOpConvertFToS;
    case LLVMUIToFP:        return SpvOpConvertUToF;
    case LLVMSIToFP:        return SpvOpConvertSToF;
    case LLVMFPTrunc:
    case LLVMFPExt:         return SpvOpFConvert;
    default:                return SpvOpNop;
    }
}

static SpvOp integer_comparison(LLVMValueRef comparison)
{
    static const SpvOp opcodes[] = {
        [LLVMIntEQ] = SpvOpIEqual,        [LLVMIntNE] = SpvOpINotEqual,
        [LLVMIntUGT] = SpvOpUGreaterThan, [LLVMIntUGE] = SpvOpUGreaterThanEqual,
        [LLVMIntULT] = SpvOpULessThan,    [LLVMIntULE] = SpvOpULessThanEqual,
        [LLVMIntSGT] = SpvOpSGreaterThan, [LLVMIntSGE] = SpvOpSGreaterThanEqual,
        [LLVMIntSLT] = SpvOpSLessThan,    [LLVMIntSLE] = SpvOpSLessThanEqual,
    };
    return opcodes[LLVMGetICmpPredicate(comparison)];
}

void emitter_forbid_contraction(struct emitter *emitter, LLVMValueRef instruction, uint32_t result)
{
    LLVMTypeKind kind = kind_of(instruction);
    bool has_double =
        kind == LLVMDoubleTypeKind || kind_of(LLVMGetOperand(instruction, 0)) == LLVMDoubleTypeKind;
    if (has_double && !vulkan_has(emitter->vulkan, VULKAN_FLOAT64))
        vulkan_refuse(emitter->vulkan, "computes with doubles, which this device does not have");
    if (kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind)
        emit_decoration(emitter, WORDS(result, SpvDecorationNoContraction));
}

static const uint32_t *emit_operation(struct emitter *emitter, LLVMValueRef instruction, SpvOp opcode)
{
    uint32_t operands[2];
    size_t count = LLVMGetNumOperands(instruction);
    for (size_t i = 0; i < count; i++)
        operands[i] = emitter_value(emitter, LLVMGetOperand(instruction, i))[0];
    uint32_t result = emit(emitter, opcode, emitter_type(emitter, LLVMTypeOf(instruction)),
                           (struct words){operands, count});
    emitter_forbid_contraction(emitter, instruction, result);
    return one_part(emitter, result);
}

static const uint32_t *emit_float_comparison(struct emitter *emitter, LLVMValueRef comparison)
{
    static const SpvOp opcodes[LLVMRealPredicateTrue + 1] = {
        [LLVMRealOEQ] = SpvOpFOrdEqual,
        [LLVMRealUEQ] = SpvOpFUnordEqual,
        [LLVMRealONE] = SpvOpFOrdNotEqual,
        [LLVMRealUNE] = SpvOpFUnordNotEqual,
        [LLVMRealOGT] = SpvOpFOrdGreaterThan,
        [LLVMRealUGT] = SpvOpFUnordGreaterThan,
        [LLVMRealOGE] = SpvOpFOrdGreaterThanEqual,
        [LLVMRealUGE] = SpvOpFUnordGreaterThanEqual,
        [LLVMRealOLT] = SpvOpFOrdLessThan,
        [LLVMRealULT] = SpvOpFUnordLessThan,
        [LLVMRealOLE] = SpvOpFOrdLessThanEqual,
        [LLVMRealULE] = SpvOpFUnordLessThanEqual,
    };
    LLVMRealPredicate predicate = LLVMGetFCmpPredicate(comparison);
    if (opcodes[predicate])
        return emit_operation(emitter, comparison, opcodes[predicate]);
    if (predicate != LLVMRealORD && predicate != LLVMRealUNO)
        return one_part(emitter,
                        emitter_number(emitter, emitter->vulkan->i1, predicate == LLVMRealPredicateTrue));

    uint32_t type = emitter_type(emitter, emitter->vulkan->i1), is_nan[2];
    for (unsigned i = 0; i < 2; i++)
        is_nan[i] =
            emit(emitter, SpvOpIsNan, type, WORDS(emitter_value(emitter, LLVMGetOperand(comparison, i))[0]));
    uint32_t unordered = emit(emitter, SpvOpLogicalOr, type, WORDS(is_nan[0], is_nan[1]));
    emitter_forbid_contraction(emitter, comparison, unordered);
    return one_part(emitter, predicate == LLVMRealUNO
                                 ? unordered
                                 : emit(emitter, SpvOpLogicalNot, type, WORDS(unordered)));
}

/* ---- Moving parts ---- */

static const uint32_t *emit_select(struct emitter *emitter, LLVMValueRef select)
{
    const part_list *parts = emitter_parts_of(emitter, LLVMTypeOf(select));
    const uint32_t *conditions = emitter_value(emitter, LLVMGetOperand(select, 0));
    const uint32_t *first = emitter_value(emitter, LLVMGetOperand(select, 1)),
                   *second = emitter_value(emitter, LLVMGetOperand(select, 2));
    size_t parts_each = parts->count / part_count(emitter, LLVMTypeOf(LLVMGetOperand(select, 0)));
    uint32_t *ids = emitter_new_ids(emitter, parts->count);
    for (size_t i = 0; i < parts->count; i++)
        ids[i] = emit(emitter, SpvOpSelect, emitter_type(emitter, parts->items[i].type),
                      WORDS(conditions[i / parts_each], first[i], second[i]));
    return ids;
}

static const uint32_t *replace_parts(struct emitter *emitter, LLVMValueRef whole, size_t first,
                                     LLVMValueRef member)
{
    size_t count = part_count(emitter, LLVMTypeOf(whole));
    uint32_t *ids = emitter_new_ids(emitter, count);
    memcpy(ids, emitter_value(emitter, whole), count * sizeof *ids);
    memcpy(ids + first, emitter_value(emitter, member),
           part_count(emitter, LLVMTypeOf(member)) * sizeof *ids);
    return ids;
}

/* Returns the first part of the member that an extractvalue or an insertvalue names. */
static size_t member_start(struct emitter *emitter, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    size_t start = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(instruction); level++) {
        unsigned index = LLVMGetIndices(instruction)[level];
        bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
        for (unsigned i = 0; !is_array && i < index; i++)
            start += part_count(emitter, LLVMStructGetTypeAtIndex(type, i));
        type = is_array ? LLVMGetElementType(type) : LLVMStructGetTypeAtIndex(type, index);
        start += is_array ? index * part_count(emitter, type) : 0;
    }
    return start;
}

/* The scalariser has made every index constant. One beyond the vector gives poison, so any component will do.
 */
static size_t component_start(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef index)
{
    LLVMTypeRef type = LLVMTypeOf(vector);
    uint64_t number = LLVMIsAConstantInt(index) ? LLVMConstIntGetZExtValue(index) : 0;
    return number % LLVMGetVectorSize(type) * part_count(emitter, LLVMGetElementType(type));
}

static const uint32_t *emit_shuffle(struct emitter *emitter, LLVMValueRef shuffle)
{
    unsigned length = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
    size_t each = part_count(emitter, LLVMGetElementType(LLVMTypeOf(shuffle)));
    const uint32_t *sources[] = {emitter_value(emitter, LLVMGetOperand(shuffle, 0)),
                                 emitter_value(emitter, LLVMGetOperand(shuffle, 1))};
    uint32_t *ids = emitter_new_ids(emitter, LLVMGetNumMaskElements(shuffle) * each);
    for (unsigned i = 0; i < LLVMGetNumMaskElements(shuffle); i++) {
        unsigned chosen = MAX(LLVMGetMaskValue(shuffle, i), 0);
        memcpy(ids + i * each, sources[chosen / length] + chosen % length * each, each * sizeof *ids);
    }
    return ids;
}

static const uint32_t *refuse(struct emitter *emitter, LLVMValueRef instruction)
{
    char *text = LLVMPrintValueToString(instruction);
    vulkan_refuse(emitter->vulkan, "has an operation that Vulkan devices do not have: %.200s",
                  text + strspn(text, " "));
    LLVMDisposeMessage(text);
    return emitter_new_ids(emitter, part_count(emitter, LLVMTypeOf(instruction)));
}

const uint32_t *emitter_instruction(struct emitter *emitter, LLVMValueRef instruction)
{
    LLVMValueRef first = LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return emitter_access(emitter, instruction);
    case LLVMFence:         emitter_fence(emitter, instruction); return NULL;
    case LLVMCall:
        return ir_callee(instruction) ? emitter_call(emitter, instruction) : refuse(emitter, instruction);
    case LLVMSelect:        return emit_select(emitter, instruction);
    case LLVMFreeze:        return emitter_value(emitter, first);
    case LLVMBitCast:       return emitter_reinterpretation(emitter, first, LLVMTypeOf(instruction));
    case LLVMShuffleVector: return emit_shuffle(emitter, instruction);
    case LLVMExtractValue:  return emitter_value(emitter, first) + member_start(emitter, instruction);
    case LLVMExtractElement:
        return emitter_value(emitter, first) +
               component_start(emitter, first, LLVMGetOperand(instruction, 1));
    case LLVMInsertValue:
        return replace_parts(emitter, first, member_start(emitter, instruction),
                             LLVMGetOperand(instruction, 1));
    case LLVMInsertElement:
        return replace_parts(emitter, first, component_start(emitter, first, LLVMGetOperand(instruction, 2)),
                             LLVMGetOperand(instruction, 1));
    default: break;
    }
    if (kind_of(instruction) == LLVMVectorTypeKind)
        return refuse(emitter, instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMPtrToInt:
    case LLVMPtrToAddr:
    case LLVMIntToPtr:
    case LLVMAddrSpaceCast: return emitter_reinterpretation(emitter, first, LLVMTypeOf(instruction));
    case LLVMICmp:          return emit_operation(emitter, instruction, integer_comparison(instruction));
    case LLVMFCmp:          return emit_float_comparison(emitter, instruction);
    default:                break;
    }
    SpvOp opcode = arithmetic_opcode(instruction, LLVMTypeOf(instruction) == emitter->vulkan->i1);
    return opcode ? emit_operation(emitter, instruction, opcode) : refuse(emitter, instruction);
}
