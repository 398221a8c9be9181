/* Emits the vector forms of LLVM's intrinsics and of the target's elementwise primitives. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/emit/emit.h"

#include <string.h>

enum form {
    FORM_NONE,
    FORM_PLAIN,     /* The intrinsic is overloaded on its first argument. */
    FORM_WITH_FLAG, /* It is overloaded likewise, but its second argument stays scalar. */
    FORM_CONVERTS,  /* It is overloaded on its result and its first argument. */
    FORM_MIXED,     /* It is overloaded on both arguments. */
};

/* Each name is the word that follows "llvm.", so "sadd" covers sadd.sat and "is" means is.fpclass. */
static const struct {
    enum form form;
    const char *names;
} forms[] = {
    {FORM_PLAIN,
     " fma fmuladd sqrt fabs copysign minnum maxnum minimum maximum minimumnum maximumnum floor ceil trunc"
     " rint nearbyint round roundeven canonicalize smin smax umin umax ctpop bswap bitreverse fshl fshr"
     " sadd uadd ssub usub smul umul sshl ushl "},
    {FORM_WITH_FLAG, " abs ctlz cttz is "},
    {FORM_CONVERTS, " fptosi fptoui scmp ucmp lrint llrint "},
    {FORM_MIXED, " ldexp "},
};

static enum form form_of(LLVMValueRef callee)
{
    const char *name = ir_name(callee) + strlen("llvm.");
    char word[32] = " ";
    size_t length = strcspn(name, ".");
    if (length + 3 > sizeof word || strstr(name, ".fix."))
        return FORM_NONE;
    memcpy(word + 1, name, length);
    word[length + 1] = ' ';
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (strstr(forms[i].names, word))
            return forms[i].form;
    return FORM_NONE;
}

static LLVMValueRef call_elementwise(struct emitter *emitter, LLVMValueRef call)
{
    struct simd *simd = emitter->simd;
    LLVMTypeRef vector = widen_type(emitter, LLVMTypeOf(call));
    LLVMValueRef arguments[3] = {0};
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = vector_of(emitter, LLVMGetOperand(call, i));
    LLVMTypeRef type = LLVMFunctionType(vector, (LLVMTypeRef[]){vector, vector, vector}, count, false);
    const char *name = arena_print(simd->arena, "%s.%u", ir_name(ir_callee(call)), emitter->width);
    LLVMValueRef function = LLVMGetNamedFunction(simd->job->ir, name);
    if (!function)
        function = simd_declare_pure(simd, name, type);
    return LLVMBuildCall2(emitter->builder, type, function, arguments, count, "");
}

/* Tests whether any or all of each lane's `count` bits are set, by comparing them as one integer. */
static LLVMValueRef reduce_packed_bits(struct emitter *emitter, LLVMValueRef bits, unsigned count,
                                       LLVMOpcode opcode)
{
    LLVMTypeRef type = widen_type(emitter, LLVMIntTypeInContext(emitter->simd->context, count));
    LLVMValueRef integers = LLVMBuildBitCast(emitter->builder, bits, type, "");
    return opcode == LLVMOr
               ? LLVMBuildICmp(emitter->builder, LLVMIntNE, integers, LLVMConstNull(type), "")
               : LLVMBuildICmp(emitter->builder, LLVMIntEQ, integers, LLVMConstAllOnes(type), "");
}

static LLVMValueRef reduce_components(struct emitter *emitter, LLVMValueRef call)
{
    static const struct {
        const char *name;
        LLVMOpcode opcode;
    } operations[] = {{"llvm.vector.reduce.add.", LLVMAdd},
                      {"llvm.vector.reduce.and.", LLVMAnd},
                      {"llvm.vector.reduce.or.", LLVMOr},
                      {"llvm.vector.reduce.xor.", LLVMXor}};
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (!ir_name_starts(ir_callee(call), operations[i].name))
            continue;
        LLVMOpcode opcode = operations[i].opcode;
        LLVMValueRef input = vector_of(emitter, LLVMGetOperand(call, 0));
        unsigned count = type_length(LLVMTypeOf(LLVMGetOperand(call, 0)));
        if (emitter->simd->layout.packed && LLVMTypeOf(call) == emitter->simd->i1 && count % 8 == 0 &&
            (opcode == LLVMOr || opcode == LLVMAnd))
            return reduce_packed_bits(emitter, input, count, opcode);
        LLVMValueRef result = build_component(emitter, input, 0);
        for (unsigned j = 1; j < count; j++)
            result = LLVMBuildBinOp(emitter->builder, opcode, result, build_component(emitter, input, j), "");
        return result;
    }
    return NULL;
}

LLVMValueRef emit_intrinsic(struct emitter *emitter, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (ir_name_starts(callee, ELEMENTWISE_PREFIX))
        return call_elementwise(emitter, call);
    if (ir_name_starts(callee, "llvm.vector.reduce."))
        return reduce_components(emitter, call);
    enum form form = LLVMGetIntrinsicID(callee) ? form_of(callee) : FORM_NONE;
    if (form == FORM_NONE ||
        (type_is(LLVMTypeOf(LLVMGetOperand(call, 0)), LLVMVectorTypeKind) && !emitter->simd->layout.packed))
        return NULL;

    LLVMValueRef arguments[3] = {0};
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = i && form == FORM_WITH_FLAG ? LLVMGetOperand(call, i)
                                                   : vector_of(emitter, LLVMGetOperand(call, i));
    LLVMTypeRef types[] = {widen_type(emitter, LLVMTypeOf(call)), LLVMTypeOf(arguments[0]),
                           form == FORM_MIXED ? LLVMTypeOf(arguments[1]) : NULL};
    LLVMValueRef function =
        LLVMGetIntrinsicDeclaration(emitter->simd->job->ir, LLVMGetIntrinsicID(callee),
                                    form == FORM_CONVERTS ? types : types + 1, form >= FORM_CONVERTS ? 2 : 1);
    return llvm_ext_copy_flags(
        LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(function), function, arguments, count, ""),
        call);
}
