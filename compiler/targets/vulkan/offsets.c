/* Computes the indices of local and private accesses in 32 bits, from the 64-bit arithmetic of their
 * pointers.
 *
 * Each step of a pointer's computation gets a narrow twin in the same place, so what LLVM has hoisted out of
 * a loop stays outside. Constant terms and powers of two are kept apart until the end: a driver can then put
 * the constant into the instruction, and no shift undoes another.
 *
 *     getelementptr float, ptr %array, i64 (sext (add i32 %i, 3)), as words    =>    add i32 %i, 3 */
#include "compiler/targets/vulkan/vulkan.h"

/* The number (variable << shift) + constant. It is exact in its lowest 32 + shift bits. */
struct offset {
    LLVMValueRef variable; /* an i32, or NULL for zero */
    unsigned shift;
    uint64_t constant;
};

static struct offset offset_of(struct vulkan *vulkan, LLVMValueRef value);

static LLVMValueRef shifted(struct vulkan *vulkan, LLVMValueRef variable, unsigned shift)
{
    if (shift >= 32)
        return vulkan_u32(vulkan, 0);
    return shift ? LLVMBuildShl(vulkan->builder, variable, vulkan_u32(vulkan, shift), "") : variable;
}

static LLVMValueRef plus_constant(struct vulkan *vulkan, LLVMValueRef variable, uint32_t constant)
{
    if (!variable)
        return vulkan_u32(vulkan, constant);
    return constant ? LLVMBuildAdd(vulkan->builder, variable, vulkan_u32(vulkan, constant), "") : variable;
}

static struct offset without_shift(struct vulkan *vulkan, struct offset offset)
{
    return (struct offset){offset.variable ? shifted(vulkan, offset.variable, offset.shift) : NULL, 0,
                           offset.constant};
}

static LLVMValueRef whole(struct vulkan *vulkan, struct offset offset)
{
    return plus_constant(vulkan, without_shift(vulkan, offset).variable, offset.constant);
}

static struct offset sum(struct vulkan *vulkan, struct offset a, struct offset b)
{
    struct offset result = a.variable ? a : b;
    result.constant = a.constant + b.constant;
    if (a.variable && b.variable) {
        result.shift = MIN(a.shift, b.shift);
        result.variable = LLVMBuildAdd(vulkan->builder, shifted(vulkan, a.variable, a.shift - result.shift),
                                       shifted(vulkan, b.variable, b.shift - result.shift), "");
    }
    return result;
}

static struct offset scaled(struct vulkan *vulkan, struct offset offset, uint64_t factor)
{
    if (!offset.variable || !factor)
        return (struct offset){.constant = offset.constant * factor};
    unsigned zeros = __builtin_ctzll(factor);
    uint32_t odd = (int64_t)factor >> zeros;
    if (odd != 1)
        offset.variable = LLVMBuildMul(vulkan->builder, offset.variable, vulkan_u32(vulkan, odd), "");
    return (struct offset){offset.variable, offset.shift + zeros, offset.constant * factor};
}

/* The choice between two constants keeps the powers of two that they share apart. */
static struct offset chosen(struct vulkan *vulkan, LLVMValueRef condition, struct offset a, struct offset b)
{
    unsigned shift = a.variable || b.variable ? 0 : __builtin_ctzll(a.constant | b.constant | WIDEST_ACCESS);
    a.constant = (int64_t)a.constant >> shift;
    b.constant = (int64_t)b.constant >> shift;
    return (struct offset){
        LLVMBuildSelect(vulkan->builder, condition, whole(vulkan, a), whole(vulkan, b), ""), shift, 0};
}

static void position_after(struct vulkan *vulkan, LLVMValueRef value)
{
    LLVMValueRef next =
        LLVMIsAArgument(value) ? ir_body_start(LLVMGetParamParent(value)) : LLVMGetNextInstruction(value);
    LLVMPositionBuilderBefore(vulkan->builder, ir_skip_phis(next));
}

static unsigned width_of(const struct vulkan *vulkan, LLVMValueRef value)
{
    return LLVMSizeOfTypeInBits(vulkan->layout, LLVMTypeOf(value));
}

/* An integer of fewer than 32 bits is extended as a getelementptr would extend it. */
static struct offset opaque_offset(struct vulkan *vulkan, LLVMValueRef value)
{
    position_after(vulkan, value);
    if (kind_of(value) == LLVMPointerTypeKind)
        value = LLVMBuildPtrToInt(vulkan->builder, value, vulkan->i64, "");
    return (struct offset){.variable = LLVMBuildIntCast2(vulkan->builder, value, vulkan->i32, true, "")};
}

static struct offset element_offset(struct vulkan *vulkan, LLVMValueRef pointer)
{
    struct offset total = offset_of(vulkan, LLVMGetOperand(pointer, 0));
    LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
    for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
        struct offset index = offset_of(vulkan, LLVMGetOperand(pointer, i));
        LLVMPositionBuilderBefore(vulkan->builder, pointer);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            total.constant += LLVMOffsetOfElement(vulkan->layout, type, index.constant);
            type = LLVMStructGetTypeAtIndex(type, index.constant);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        total = sum(vulkan, total, scaled(vulkan, index, LLVMABISizeOfType(vulkan->layout, type)));
    }
    return total;
}

static struct offset phi_offset(struct vulkan *vulkan, LLVMValueRef phi)
{
    LLVMPositionBuilderBefore(vulkan->builder, phi);
    struct offset twin = {.variable = LLVMBuildPhi(vulkan->builder, vulkan->i32, "")};
    map_put(&vulkan->offsets, phi, arena_copy(vulkan->arena, &twin, sizeof twin));
    struct map inputs = {.arena = vulkan->arena};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef source = LLVMGetIncomingBlock(phi, i);
        LLVMValueRef input = map_get(&inputs, source);
        if (!input) {
            struct offset offset = offset_of(vulkan, LLVMGetIncomingValue(phi, i));
            LLVMPositionBuilderBefore(vulkan->builder, LLVMGetBasicBlockTerminator(source));
            input = whole(vulkan, offset);
            map_put(&inputs, source, input);
        }
        LLVMAddIncoming(twin.variable, &input, &source, 1);
    }
    return twin;
}

static struct offset binary_offset(struct vulkan *vulkan, LLVMValueRef value, LLVMOpcode opcode)
{
    unsigned first = opcode == LLVMSelect;
    struct offset a = offset_of(vulkan, LLVMGetOperand(value, first)),
                  b = offset_of(vulkan, LLVMGetOperand(value, first + 1));
    LLVMBuilderRef builder = vulkan->builder;
    LLVMPositionBuilderBefore(builder, value);
    switch (opcode) {
    case LLVMSelect: return chosen(vulkan, LLVMGetOperand(value, 0), a, b);
    case LLVMShl:    return scaled(vulkan, a, 1ULL << b.constant % 64);
    case LLVMSub:    return sum(vulkan, a, scaled(vulkan, b, -1));
    case LLVMMul:
        return b.variable ? (struct offset){.variable =
                                                LLVMBuildMul(builder, whole(vulkan, a), whole(vulkan, b), "")}
                          : scaled(vulkan, a, b.constant);
    default: return sum(vulkan, a, b);
    }
}

static bool is_linear(LLVMValueRef value, LLVMOpcode opcode)
{
    return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul ||
           (opcode == LLVMOr && LLVMGetIsDisjoint(value)) ||
           (opcode == LLVMShl && LLVMIsAConstantInt(LLVMGetOperand(value, 1)));
}

static struct offset compute_offset(struct vulkan *vulkan, LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    unsigned width = width_of(vulkan, value);
    bool is_pointer = kind_of(value) == LLVMPointerTypeKind;
    if (opcode == LLVMGetElementPtr)
        return element_offset(vulkan, value);
    if (is_pointer && opcode == LLVMPHI)
        return phi_offset(vulkan, value);
    if (is_pointer && opcode == LLVMSelect)
        return binary_offset(vulkan, value, opcode);
    if (width != 32 && width != 64)
        return opaque_offset(vulkan, value);
    if (opcode == LLVMSelect && LLVMIsAConstantInt(LLVMGetOperand(value, 1)) &&
        LLVMIsAConstantInt(LLVMGetOperand(value, 2)))
        return binary_offset(vulkan, value, opcode);

    struct offset offset;
    if (is_linear(value, opcode)) {
        offset = binary_offset(vulkan, value, opcode);
    } else if (opcode == LLVMAddrSpaceCast || opcode == LLVMPtrToInt || opcode == LLVMIntToPtr ||
               opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMTrunc) {
        unsigned source_width = width_of(vulkan, LLVMGetOperand(value, 0));
        if (source_width != 32 && source_width != 64)
            return opaque_offset(vulkan, value);
        offset = offset_of(vulkan, LLVMGetOperand(value, 0));
    } else {
        return opaque_offset(vulkan, value);
    }
    /* An operation that may wrap at 32 bits is not exact beyond them. */
    LLVMPositionBuilderBefore(vulkan->builder, value);
    bool is_exact = width == 64 || opcode == LLVMOr ||
                    (is_linear(value, opcode) && (LLVMGetNSW(value) || LLVMGetNUW(value)));
    return is_exact ? offset : without_shift(vulkan, offset);
}

/* The recursion follows the operands of one function, and is as deep as their longest chain. */
static struct offset offset_of(struct vulkan *vulkan, LLVMValueRef value)
{
    LLVMValueRef variable = NULL;
    if (LLVMIsAConstantInt(value) && width_of(vulkan, value) <= 64)
        return (struct offset){.constant = LLVMConstIntGetSExtValue(value)};
    if (LLVMIsConstant(value))
        return (struct offset){.constant = (int32_t)vulkan_evaluate(vulkan, value, &variable)};
    const struct offset *known = map_get(&vulkan->offsets, value);
    if (known)
        return *known;
    struct offset offset = compute_offset(vulkan, value);
    map_put(&vulkan->offsets, value, arena_copy(vulkan->arena, &offset, sizeof offset));
    return offset;
}

LLVMValueRef vulkan_index(struct vulkan *vulkan, LLVMValueRef access, int64_t distance, unsigned unit)
{
    enum { SMALL_CONSTANT = 1 << 30 };
    struct offset offset = offset_of(vulkan, ir_accessed_pointer(access));
    LLVMPositionBuilderBefore(vulkan->builder, access);
    offset.constant += distance;
    unsigned shift = __builtin_ctz(unit);
    int64_t constant = offset.constant;
    bool is_separable = constant % unit == 0 && constant > -SMALL_CONSTANT && constant < SMALL_CONSTANT;
    if (!is_separable || !offset.variable)
        return LLVMBuildLShr(vulkan->builder, whole(vulkan, offset), vulkan_u32(vulkan, shift), "");
    LLVMValueRef variable = offset.shift >= shift
                                ? shifted(vulkan, offset.variable, offset.shift - shift)
                                : LLVMBuildAShr(vulkan->builder, without_shift(vulkan, offset).variable,
                                                vulkan_u32(vulkan, shift), "");
    return plus_constant(vulkan, variable, constant / unit);
}
