/* Emits pure instructions on widened operands. Unless the kernel is packed, LLVM's scalarizer has already
 * split the arithmetic on the kernel's own vector types, and left only moves and casts. What has no vector
 * form is scalarised. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/emit/emit.h"

static LLVMValueRef vector_operand(struct emitter *emitter, LLVMValueRef instruction, unsigned index)
{
    return vector_of(emitter, LLVMGetOperand(instruction, index));
}

/* Returns an operand as a scalar if it is uniform, for instructions that accept a mix of scalars and
 * vectors. */
static LLVMValueRef narrowest_operand(struct emitter *emitter, LLVMValueRef instruction, unsigned index)
{
    const struct value *value = value_of(emitter, LLVMGetOperand(instruction, index));
    return shape_is_uniform(value->shape) ? value->bases[0] : vector_of(emitter, value->source);
}

static LLVMValueRef widen_binary(struct emitter *emitter, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef a = vector_operand(emitter, instruction, 0), b = vector_operand(emitter, instruction, 1);
    if (instruction_is_division(instruction))
        return emit_division(emitter, instruction, a, b);
    return llvm_ext_copy_flags(LLVMBuildBinOp(emitter->builder, opcode, a, b, ""), instruction);
}

static LLVMValueRef widen_element_pointer(struct emitter *emitter, LLVMValueRef instruction)
{
    unsigned count = LLVMGetNumOperands(instruction);
    LLVMValueRef *operands = ARENA_NEW(emitter->simd->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        operands[i] = narrowest_operand(emitter, instruction, i);
    return LLVMBuildGEP2(emitter->builder, LLVMGetGEPSourceElementType(instruction), operands[0],
                         operands + 1, count - 1, "");
}

/* Builds one component of a bitcast's result, by splitting or joining components with shifts. One of the
 * two sizes divides the other. */
static LLVMValueRef recut_component(struct emitter *emitter, LLVMValueRef from, unsigned from_bits,
                                    unsigned to_bits, unsigned index)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMContextRef context = emitter->simd->context;
    LLVMTypeRef small = widen_type(emitter, LLVMIntTypeInContext(context, MIN(from_bits, to_bits)));
    LLVMTypeRef element = LLVMIntTypeInContext(context, MAX(from_bits, to_bits)),
                large = widen_type(emitter, element);
    if (from_bits >= to_bits) {
        LLVMValueRef whole =
            LLVMBuildBitCast(builder, build_component(emitter, from, index * to_bits / from_bits), large, "");
        LLVMValueRef shift = build_splat(emitter, simd_constant(element, index * to_bits % from_bits));
        return LLVMBuildTruncOrBitCast(builder, LLVMBuildLShr(builder, whole, shift, ""), small, "");
    }
    LLVMValueRef whole = LLVMConstNull(large);
    for (unsigned bit = 0; bit < to_bits; bit += from_bits) {
        LLVMValueRef part = LLVMBuildBitCast(
            builder, build_component(emitter, from, (index * to_bits + bit) / from_bits), small, "");
        part = LLVMBuildZExt(builder, LLVMBuildFreeze(builder, part, ""), large, "");
        whole = LLVMBuildOr(
            builder, LLVMBuildShl(builder, part, build_splat(emitter, simd_constant(element, bit)), ""),
            whole, "");
    }
    return whole;
}

LLVMValueRef build_bit_cast(struct emitter *emitter, LLVMValueRef widened, LLVMTypeRef from, LLVMTypeRef to)
{
    if (from == to)
        return widened;
    struct simd *simd = emitter->simd;
    if (simd->layout.packed)
        return LLVMBuildBitCast(emitter->builder, widened, widen_type(emitter, to), "");
    unsigned from_bits = LLVMSizeOfTypeInBits(simd->data, type_element(from)),
             to_bits = LLVMSizeOfTypeInBits(simd->data, type_element(to));
    if (from_bits % to_bits && to_bits % from_bits) {
        LLVMTypeRef whole = LLVMIntTypeInContext(simd->context, LLVMSizeOfTypeInBits(simd->data, to));
        return build_bit_cast(emitter, build_bit_cast(emitter, widened, from, whole), whole, to);
    }
    LLVMValueRef *components = ARENA_NEW(simd->arena, LLVMValueRef, type_length(to));
    for (unsigned i = 0; i < type_length(to); i++)
        components[i] =
            LLVMBuildBitCast(emitter->builder, recut_component(emitter, widened, from_bits, to_bits, i),
                             widen_type(emitter, type_element(to)), "");
    return build_from_components(emitter, to, components);
}

static LLVMValueRef insert_at_path(struct emitter *emitter, LLVMValueRef whole, LLVMValueRef part,
                                   const unsigned *path, unsigned length)
{
    if (length > 1)
        part = insert_at_path(emitter, LLVMBuildExtractValue(emitter->builder, whole, path[0], ""), part,
                              path + 1, length - 1);
    return LLVMBuildInsertValue(emitter->builder, whole, part, path[0], "");
}

/* Widens an insert or an extract. Returns NULL if the index is not a constant within range. */
static LLVMValueRef widen_move(struct emitter *emitter, LLVMValueRef instruction, LLVMOpcode opcode)
{
    LLVMValueRef whole = vector_operand(emitter, instruction, 0);
    if (opcode == LLVMInsertValue)
        return insert_at_path(emitter, whole, vector_operand(emitter, instruction, 1),
                              LLVMGetIndices(instruction), LLVMGetNumIndices(instruction));
    if (opcode == LLVMExtractValue) {
        for (unsigned i = 0; i < LLVMGetNumIndices(instruction); i++)
            whole = LLVMBuildExtractValue(emitter->builder, whole, LLVMGetIndices(instruction)[i], "");
        return whole;
    }
    int64_t index = 0;
    unsigned length = type_length(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    if (!simd_is_constant(LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1), &index) ||
        (uint64_t)index >= length)
        return NULL;
    if (opcode == LLVMExtractElement)
        return build_component(emitter, whole, index);
    LLVMValueRef part = vector_operand(emitter, instruction, 1);
    if (!emitter->simd->layout.packed)
        return LLVMBuildInsertValue(emitter->builder, whole, part, index, "");

    unsigned total = length * emitter->width;
    int *indices = ARENA_NEW(emitter->simd->arena, int, total);
    for (unsigned i = 0; i < total; i++)
        indices[i] = (int)(i % length == index ? total + i : i);
    return build_shuffle(emitter, whole, build_repeated(emitter, part, length, 1), indices, total);
}

static LLVMValueRef widen_packed_shuffle(struct emitter *emitter, LLVMValueRef shuffle)
{
    int from = (int)type_length(LLVMTypeOf(LLVMGetOperand(shuffle, 0))),
        to = (int)LLVMGetNumMaskElements(shuffle), width = (int)emitter->width;
    int *indices = ARENA_NEW(emitter->simd->arena, int, (size_t)to *width);
    for (int i = 0; i < to * width; i++) {
        int index = LLVMGetMaskValue(shuffle, i % to);
        indices[i] = index < 0 ? -1 : (index / from * width + i / to) * from + index % from;
    }
    LLVMValueRef a = vector_operand(emitter, shuffle, 0);
    return build_shuffle(emitter, a, vector_operand(emitter, shuffle, 1), indices, to * width);
}

static LLVMValueRef widen_arithmetic(struct emitter *emitter, LLVMValueRef instruction, LLVMOpcode opcode)
{
    LLVMBuilderRef builder = emitter->builder;
    if (LLVMIsABinaryOperator(instruction))
        return widen_binary(emitter, instruction);

    LLVMValueRef a = vector_operand(emitter, instruction, 0), result = NULL;
    if (LLVMIsACastInst(instruction))
        result = LLVMBuildCast(builder, opcode, a, widen_type(emitter, LLVMTypeOf(instruction)), "");
    else if (opcode == LLVMFNeg)
        result = LLVMBuildFNeg(builder, a, "");
    else if (opcode == LLVMICmp)
        result = LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), a,
                               vector_operand(emitter, instruction, 1), "");
    else if (opcode == LLVMFCmp)
        result = LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), a,
                               vector_operand(emitter, instruction, 1), "");
    return result ? llvm_ext_copy_flags(result, instruction) : NULL;
}

static LLVMValueRef widen_select(struct emitter *emitter, LLVMValueRef select)
{
    bool is_scalar = !type_is(LLVMTypeOf(LLVMGetOperand(select, 0)), LLVMVectorTypeKind);
    LLVMValueRef condition = (is_scalar ? narrowest_operand : vector_operand)(emitter, select, 0),
                 a = vector_operand(emitter, select, 1);
    return build_blend(emitter, condition, a, vector_operand(emitter, select, 2));
}

static LLVMValueRef try_to_widen(struct emitter *emitter, LLVMValueRef instruction)
{
    bool is_packed = emitter->simd->layout.packed;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction), input = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    switch (opcode) {
    case LLVMCall:           return emit_intrinsic(emitter, instruction);
    case LLVMFreeze:         return LLVMBuildFreeze(emitter->builder, vector_operand(emitter, instruction, 0), "");
    case LLVMBitCast:        return build_bit_cast(emitter, vector_operand(emitter, instruction, 0), input, type);
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMExtractElement:
    case LLVMInsertElement:  return widen_move(emitter, instruction, opcode);
    case LLVMSelect:
        return type_is(input, LLVMVectorTypeKind) && !is_packed ? NULL : widen_select(emitter, instruction);
    case LLVMShuffleVector: return is_packed ? widen_packed_shuffle(emitter, instruction) : NULL;
    case LLVMGetElementPtr:
        return type_is(type, LLVMVectorTypeKind) ? NULL : widen_element_pointer(emitter, instruction);
    default:
        return type_is(type, LLVMVectorTypeKind) && !is_packed
                   ? NULL
                   : widen_arithmetic(emitter, instruction, opcode);
    }
}

LLVMValueRef emit_widened(struct emitter *emitter, LLVMValueRef instruction)
{
    LLVMValueRef result = try_to_widen(emitter, instruction);
    return result ? result : emit_scalarised_unrolled(emitter, instruction);
}
