/* Computes products of chars and shorts in 32 bits, together with the sums and phis that connect them. The
 * GPU has only 32-bit multipliers, and the assembler extends both operands of every narrower product. The
 * upper bits of a sum or a product never affect its lower ones, so in between they may hold anything.
 *
 *     %p = mul i16 %a, %b;  %q = mul i16 %p, %c
 * becomes
 *     %p = mul i32 (zext %a), (zext %b);  %wide = mul i32 %p, (zext %c);  %q = trunc i32 %wide to i16 */
#include "base/map.h"
#include "compiler/targets/nvptx/nvptx.h"

struct widening {
    struct nvptx *gpu;
    struct map is_member;
    ARRAY(LLVMValueRef) members, extensions;
};

static bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static bool is_narrow_product(LLVMValueRef instruction)
{
    if (LLVMGetInstructionOpcode(instruction) != LLVMMul)
        return false;
    LLVMTypeRef type = LLVMTypeOf(instruction);
    unsigned bits = LLVMGetIntTypeWidth(is_vector(type) ? LLVMGetElementType(type) : type);
    return bits == 8 || bits == 16;
}

/* Adds a value if it is a sum, a difference, a product or a phi. Those have the type of their operands. */
static void add(struct widening *state, LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMUnreachable;
    if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul && opcode != LLVMPHI) ||
        map_get(&state->is_member, value))
        return;
    map_put(&state->is_member, value, value);
    ARRAY_PUSH(state->is_member.arena, state->members, value);
}

static void find_members(struct widening *state)
{
    FOR_EACH_FUNCTION (function, state->gpu->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (is_narrow_product(instruction))
                    add(state, instruction);
    for (size_t i = 0; i < state->members.count; i++) {
        LLVMValueRef member = state->members.items[i];
        for (int operand = 0; operand < LLVMGetNumOperands(member); operand++)
            add(state, LLVMGetOperand(member, operand));
        FOR_EACH_USE (use, member)
            add(state, LLVMGetUser(use));
    }
}

static LLVMTypeRef wide_type(const struct widening *state, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return is_vector(type) ? LLVMVectorType(state->gpu->i32, LLVMGetVectorSize(type)) : state->gpu->i32;
}

static LLVMValueRef extend(struct widening *state, LLVMValueRef value, LLVMValueRef before)
{
    LLVMPositionBuilderBefore(state->gpu->builder, before);
    LLVMValueRef wide = LLVMBuildZExt(state->gpu->builder, value, wide_type(state, value), "");
    if (LLVMIsAInstruction(wide))
        ARRAY_PUSH(state->is_member.arena, state->extensions, wide);
    return wide;
}

/* Edges from the same block must have the same input. Leaves the builder after the block's phis. */
static LLVMValueRef widen_phi(struct widening *state, LLVMValueRef phi)
{
    LLVMBuilderRef builder = state->gpu->builder;
    LLVMPositionBuilderBefore(builder, phi);
    LLVMValueRef wide = LLVMBuildPhi(builder, wide_type(state, phi), "");
    struct map inputs = {.arena = state->is_member.arena};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef source = LLVMGetIncomingBlock(phi, i);
        LLVMValueRef input = map_get(&inputs, source);
        if (!input)
            input = extend(state, LLVMGetIncomingValue(phi, i), LLVMGetBasicBlockTerminator(source));
        map_put(&inputs, source, input);
        LLVMAddIncoming(wide, &input, &source, 1);
    }
    LLVMPositionBuilderBefore(builder, ir_skip_phis(phi));
    return wide;
}

static LLVMValueRef widen_operation(struct widening *state, LLVMValueRef operation)
{
    LLVMValueRef left = extend(state, LLVMGetOperand(operation, 0), operation);
    LLVMValueRef right = extend(state, LLVMGetOperand(operation, 1), operation);
    return LLVMBuildBinOp(state->gpu->builder, LLVMGetInstructionOpcode(operation), left, right, "");
}

void nvptx_widen_products(struct nvptx *gpu)
{
    struct widening state = {gpu, .is_member.arena = &gpu->job->arena};
    find_members(&state);
    for (size_t i = 0; i < state.members.count; i++) {
        LLVMValueRef member = state.members.items[i];
        LLVMValueRef wide =
            LLVMIsAPHINode(member) ? widen_phi(&state, member) : widen_operation(&state, member);
        ir_replace(member, LLVMBuildTrunc(gpu->builder, wide, LLVMTypeOf(member), ""));
    }
    for (size_t i = 0; i < state.extensions.count; i++) {
        LLVMValueRef extension = state.extensions.items[i], narrow = LLVMGetOperand(extension, 0);
        if (LLVMIsATruncInst(narrow) && LLVMTypeOf(LLVMGetOperand(narrow, 0)) == LLVMTypeOf(extension))
            ir_replace(extension, LLVMGetOperand(narrow, 0));
    }
}
