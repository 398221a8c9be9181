/* Turns the __weft_elementwise_* primitives into x86 instructions, a register at a time.
 *
 * Expects calls on a float or a double, or on a vector of them whose length is a power of two. Without
 * AVX-512 it expects only __weft_elementwise_rsqrt_float.
 *
 *     call <16 x float> @__weft_elementwise_exponent_float.16(<16 x float> %x)
 * becomes
 *     call <16 x float> @llvm.x86.avx512.mask.getexp.ps.512(<16 x float> %x, ...) */
#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"
#include "compiler/targets/x86/x86.h"

enum { MOST_OPERANDS = 2, CURRENT_ROUNDING = 4, UNSIGNED_OR_NAN = 3 << 2 };

static const struct instruction {
    const char *primitive, *name;
    unsigned immediate; /* follows the operands, unless it is 0 */
    bool rounds;        /* the 512-bit form ends with a rounding mode */
} instructions[] = {
    {"__weft_elementwise_scale_", "mask.scalef", 0, true},
    {"__weft_elementwise_exponent_", "mask.getexp", 0, true},
    {"__weft_elementwise_mantissa_", "mask.getmant", UNSIGNED_OR_NAN, true},
    {"__weft_elementwise_rsqrt_", "rsqrt14", 0, false},
};

struct lowering {
    struct job *job;
    LLVMBuilderRef builder;
    const struct instruction *instruction;
};

static LLVMValueRef integer(const struct lowering *lowering, unsigned value)
{
    return LLVMConstInt(LLVMInt32TypeInContext(lowering->job->context), value, false);
}

/* Returns `count` lanes, from `first` on, of `low` followed by `high`. The indices wrap around. */
static LLVMValueRef lanes(struct lowering *lowering, LLVMValueRef low, LLVMValueRef high, unsigned first,
                          unsigned count)
{
    LLVMValueRef *indices = ARENA_NEW(&lowering->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = integer(lowering, (first + i) % (2 * LLVMGetVectorSize(LLVMTypeOf(low))));
    return LLVMBuildShuffleVector(lowering->builder, low, high, LLVMConstVector(indices, count), "");
}

static unsigned element_bits(LLVMValueRef vector)
{
    return LLVMGetTypeKind(LLVMGetElementType(LLVMTypeOf(vector))) == LLVMFloatTypeKind ? 32 : 64;
}

/* Applies the instruction to `length` lanes from `first` on, repeated if they do not fill a register. */
static LLVMValueRef on_register(struct lowering *lowering, const LLVMValueRef *operands, unsigned count,
                                unsigned first, unsigned length)
{
    const struct instruction *instruction = lowering->instruction;
    unsigned size = element_bits(operands[0]), bits = MAX(length * size, 128);
    LLVMValueRef arguments[MOST_OPERANDS + 4] = {0};
    for (unsigned i = 0; i < count; i++)
        arguments[i] = lanes(lowering, operands[i], operands[i], first, bits / size);
    if (lowering->job->target->vector_bits < X86_AVX512_BITS) {
        const char *name = bits == 256 ? "llvm.x86.avx.rsqrt.ps.256" : "llvm.x86.sse.rsqrt.ps";
        LLVMValueRef estimate = ir_call_intrinsic(lowering->builder, name, NULL, 0, arguments, count);
        return lanes(lowering, estimate, estimate, 0, length);
    }

    if (instruction->immediate)
        arguments[count++] = integer(lowering, instruction->immediate);
    arguments[count++] = LLVMConstNull(LLVMTypeOf(arguments[0]));
    arguments[count++] = LLVMConstAllOnes(LLVMIntTypeInContext(lowering->job->context, MAX(bits / size, 8)));
    if (instruction->rounds && bits == 512)
        arguments[count++] = integer(lowering, CURRENT_ROUNDING);

    const char *name = arena_print(&lowering->job->arena, "llvm.x86.avx512.%s.p%c.%u", instruction->name,
                                   size == 32 ? 's' : 'd', bits);
    LLVMValueRef result = ir_call_intrinsic(lowering->builder, name, NULL, 0, arguments, count);
    return lanes(lowering, result, result, 0, length);
}

/* Applies the instruction to vectors of any length, one register at a time, and concatenates the results. */
static LLVMValueRef on_vectors(struct lowering *lowering, const LLVMValueRef *operands, unsigned count)
{
    unsigned total = LLVMGetVectorSize(LLVMTypeOf(operands[0]));
    unsigned length = MIN(total, lowering->job->target->vector_bits / element_bits(operands[0]));
    LLVMValueRef *parts = ARENA_NEW(&lowering->job->arena, LLVMValueRef, total / length);
    for (unsigned i = 0; i < total / length; i++)
        parts[i] = on_register(lowering, operands, count, i * length, length);
    for (length *= 2; length <= total; length *= 2)
        for (size_t i = 0; i < total / length; i++)
            parts[i] = lanes(lowering, parts[2 * i], parts[(2 * i) + 1], 0, length);
    return parts[0];
}

static void lower_call(struct lowering *lowering, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMTypeRef vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? type : LLVMVectorType(type, 1);
    LLVMPositionBuilderBefore(lowering->builder, call);
    LLVMValueRef operands[MOST_OPERANDS] = {0};
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        operands[i] = LLVMBuildBitCast(lowering->builder, LLVMGetOperand(call, i), vector, "");
    LLVMValueRef result = on_vectors(lowering, operands, count);
    ir_replace(call, vector == type
                         ? result
                         : LLVMBuildExtractElement(lowering->builder, result, integer(lowering, 0), ""));
}

void x86_lower_elementwise(struct job *job)
{
    struct lowering lowering = {job, LLVMCreateBuilderInContext(job->context), NULL};
    FOR_EACH_FUNCTION (function, job->ir) {
        for (size_t i = 0; i < COUNT_OF(instructions); i++) {
            if (!ir_name_starts(function, instructions[i].primitive))
                continue;
            lowering.instruction = &instructions[i];
            FOR_EACH_USE (use, function)
                lower_call(&lowering, LLVMGetUser(use));
        }
    }
    LLVMDisposeBuilder(lowering.builder);
}
