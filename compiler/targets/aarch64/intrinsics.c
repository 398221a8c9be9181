/* Turns the __weft_elementwise_* primitives into instructions, a register at a time. A vector that is longer
 * than a NEON register uses SVE if that has longer ones. Both give the same bits.
 *
 * It does the same for the minima and maxima of such vectors, which the back end would scalarise.
 *
 * Expects the primitives to be called on 32-bit scalars, or on vectors of them.
 *
 *     call <4 x i32> @__weft_elementwise_udot.4(<4 x i32> %x, <4 x i32> %y)
 * becomes
 *     call <4 x i32> @llvm.aarch64.neon.udot(<4 x i32> zeroinitializer, <16 x i8> %x, <16 x i8> %y) */
#include "compiler/targets/aarch64/registers.h"

enum { MOST_OPERANDS = 2, NEON_LANES = AARCH64_NEON_BITS / 32 };

typedef LLVMValueRef register_builder(struct lowering *lowering, LLVMValueRef call,
                                      const LLVMValueRef *operands);

static bool is_scalable(LLVMValueRef value)
{
    return type_is(LLVMTypeOf(value), LLVMScalableVectorTypeKind);
}

/* The instruction's estimate has 8 bits, and one Newton step nearly doubles them. The step multiplies by `x`
 * first, since the square of the estimate could overflow. */
static LLVMValueRef build_rsqrt(struct lowering *lowering, LLVMValueRef call, const LLVMValueRef *operands)
{
    (void)call;
    LLVMBuilderRef builder = lowering->builder;
    LLVMValueRef x = operands[0];
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef estimate = ir_call_intrinsic(
        builder, is_scalable(x) ? "llvm.aarch64.sve.frsqrte.x" : "llvm.aarch64.neon.frsqrte", &type, 1, &x,
        1);
    LLVMValueRef factors[] = {LLVMBuildFMul(builder, x, estimate, ""), estimate};
    LLVMValueRef step = ir_call_intrinsic(
        builder, is_scalable(x) ? "llvm.aarch64.sve.frsqrts.x" : "llvm.aarch64.neon.frsqrts", &type, 1,
        factors, 2);
    return LLVMBuildFMul(builder, estimate, step, "");
}

/* The back end moves a following addition into the instruction's accumulator. */
static LLVMValueRef build_dot(struct lowering *lowering, LLVMValueRef call, const LLVMValueRef *operands)
{
    bool uses_sve = is_scalable(operands[0]);
    LLVMTypeRef words = LLVMTypeOf(operands[0]);
    LLVMTypeRef bytes =
        (uses_sve ? LLVMScalableVectorType : LLVMVectorType)(lowering_integer(lowering, 8), 16);
    LLVMValueRef arguments[] = {LLVMConstNull(words),
                                LLVMBuildBitCast(lowering->builder, operands[0], bytes, ""),
                                LLVMBuildBitCast(lowering->builder, operands[1], bytes, "")};
    const char *name =
        arena_print(&lowering->job->arena, "llvm.aarch64.%s.%s", uses_sve ? "sve" : "neon",
                    ir_name_starts(ir_callee(call), ELEMENTWISE_PREFIX "udot") ? "udot" : "sdot");
    return ir_call_intrinsic(lowering->builder, name, (LLVMTypeRef[]){words, bytes}, uses_sve ? 1 : 2,
                             arguments, COUNT_OF(arguments));
}

/* The instruction ignores a quiet NaN but not a signalling one, which it makes quiet. Only an operand that is
 * not the result of arithmetic can be a signalling NaN. */
static LLVMValueRef build_extremum(struct lowering *lowering, LLVMValueRef call, const LLVMValueRef *operands)
{
    const char *name = ir_name_starts(ir_callee(call), "llvm.minimumnum.") ? "llvm.aarch64.sve.fminnm.u"
                                                                           : "llvm.aarch64.sve.fmaxnm.u";
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    LLVMValueRef all =
        LLVMConstAllOnes(LLVMScalableVectorType(lowering_integer(lowering, 1), LLVMGetVectorSize(type)));
    LLVMValueRef arguments[] = {all, operands[0], operands[1]};
    for (unsigned i = 0; i < MOST_OPERANDS; i++)
        if (!LLVMIsABinaryOperator(LLVMGetOperand(call, i)))
            arguments[i + 1] = ir_call_intrinsic(lowering->builder, name, &type, 1,
                                                 (LLVMValueRef[]){all, operands[i], operands[i]}, 3);
    return ir_call_intrinsic(lowering->builder, name, &type, 1, arguments, COUNT_OF(arguments));
}

static const struct {
    const char *name;
    register_builder *build;
    bool is_for_sve_alone;
} primitives[] = {
    {ELEMENTWISE_PREFIX "rsqrt_float", build_rsqrt, false},
    {ELEMENTWISE_PREFIX "udot", build_dot, false},
    {ELEMENTWISE_PREFIX "sdot", build_dot, false},
    {"llvm.minimumnum.", build_extremum, true},
    {"llvm.maximumnum.", build_extremum, true},
};

static LLVMValueRef on_vectors(struct lowering *lowering, LLVMValueRef call, register_builder *build)
{
    unsigned total = type_length(LLVMTypeOf(call));
    bool uses_sve = lowering_needs_sve(lowering, LLVMTypeOf(call));
    unsigned length =
        uses_sve ? lowering->job->target->vector_bits / lowering_element_bits(lowering, LLVMTypeOf(call))
                 : NEON_LANES;
    unsigned count = divide_up(total, length);
    LLVMValueRef *pieces = ARENA_NEW(&lowering->job->arena, LLVMValueRef, count);
    for (unsigned piece = 0; piece < count; piece++) {
        LLVMValueRef operands[MOST_OPERANDS] = {0};
        for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
            operands[i] = registers_slice(lowering, LLVMGetOperand(call, i), piece * length, length);
            if (uses_sve)
                operands[i] = registers_to_scalable(lowering, operands[i]);
        }
        pieces[piece] = build(lowering, call, operands);
        if (uses_sve)
            pieces[piece] = registers_to_fixed(lowering, pieces[piece]);
    }
    return registers_join(lowering, pieces, count, total);
}

static LLVMValueRef on_scalars(struct lowering *lowering, LLVMValueRef call, register_builder *build)
{
    LLVMValueRef operands[MOST_OPERANDS] = {0}, first = LLVMConstNull(lowering_integer(lowering, 32));
    LLVMValueRef unused = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(call), NEON_LANES));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        operands[i] = LLVMBuildInsertElement(lowering->builder, unused, LLVMGetOperand(call, i), first, "");
    return LLVMBuildExtractElement(lowering->builder, build(lowering, call, operands), first, "");
}

void aarch64_lower_intrinsics(struct job *job)
{
    struct lowering lowering = {job, LLVMCreateBuilderInContext(job->context)};
    FOR_EACH_FUNCTION (function, job->ir)
        for (size_t i = 0; i < COUNT_OF(primitives); i++) {
            if (!ir_name_starts(function, primitives[i].name))
                continue;
            FOR_EACH_USE (use, function) {
                LLVMValueRef call = LLVMGetUser(use);
                bool is_vector = type_is(LLVMTypeOf(call), LLVMVectorTypeKind);
                if (primitives[i].is_for_sve_alone && !lowering_needs_sve(&lowering, LLVMTypeOf(call)))
                    continue;
                LLVMPositionBuilderBefore(lowering.builder, call);
                ir_replace(call, (is_vector ? on_vectors : on_scalars)(&lowering, call, primitives[i].build));
            }
        }
    LLVMDisposeBuilder(lowering.builder);
}
