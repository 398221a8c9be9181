/* Hides from constant folding the floating-point values that only some variants know. LLVM's folding does
 * not give the processor's bits for a NaN, a flushed subnormal number, an approximation or a conversion
 * out of range, so variants would otherwise give different results.
 *
 * An opaque value is a call of an identity function whose body LLVM cannot see. opaque_values_insert
 * expects inlined code in SSA form, before specialisation. It wraps each floating-point value that is made
 * from, or chosen by, an integer that depends on the launch. After optimisation the calls that hide no
 * constant are removed, so they cost nothing, and an integer that is converted back to one is hidden.
 *
 *     %x = sitofp i32 %n to float      =>      %x = call float @opaque(sitofp i32 %n to float) */
#include "compiler/passes/opaque_values.h"

#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

#include <math.h>
#include <stdio.h>

/* The identity function is an elementwise primitive, so the vectoriser widens it. llvm.arithmetic.fence
 * cannot be used until code is emitted, because the optimiser can still tell that its result is infinite,
 * and then folds a conversion of it. */
#define OPAQUE_PREFIX "__weft_elementwise_opaque_"

enum { LONGEST_PATH = 16 };

struct search {
    struct arena *arena;
    struct map dependent;  /* the values that depend on the launch */
    struct map headers;    /* the first blocks of loops */
    struct map loops_left; /* from a branch to the header of the innermost loop that it may leave */
    ARRAY(LLVMValueRef) pending, to_hide;
};

static bool is_floating_point(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind =
        LLVMGetTypeKind(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type);
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

/* Whether `value` is a select or a phi that may yield a constant. */
static bool chooses_constant(LLVMValueRef value)
{
    if (!LLVMIsASelectInst(value) && !LLVMIsAPHINode(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (LLVMIsConstant(LLVMGetOperand(value, i)) && !LLVMIsUndef(LLVMGetOperand(value, i)))
            return true;
    return false;
}

/* Whether a floating-point instruction may become a constant when the integers that it uses do. */
static bool may_become_constant(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction)) {
        LLVMValueRef object = llvm_ext_underlying_object(ir_accessed_pointer(instruction));
        return LLVMIsAAllocaInst(object) || (LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object));
    }
    return LLVMIsACastInst(instruction) || LLVMIsAExtractElementInst(instruction) ||
           chooses_constant(instruction);
}

/* Notes that `value` depends on the launch. The search stops at a floating-point value, because that is
 * hidden from its users. */
static void add(struct search *search, LLVMValueRef value)
{
    if (map_get(&search->dependent, value))
        return;
    map_put(&search->dependent, value, value);
    if (!is_floating_point(value))
        ARRAY_PUSH(search->arena, search->pending, value);
    else if (may_become_constant(value))
        ARRAY_PUSH(search->arena, search->to_hide, value);
}

static void add_phis(struct search *search, LLVMBasicBlockRef block)
{
    FOR_EACH_PHI (phi, block)
        add(search, phi);
}

/* A branch decides the phis where its arms meet, and those of a loop that it leaves. It does not decide
 * the counter of a loop inside one of its arms, which every variant may unroll and fold. */
static void add_decided_phis(struct search *search, LLVMValueRef branch)
{
    LLVMBasicBlockRef header = map_get(&search->loops_left, branch);
    if (header)
        add_phis(search, header);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
        LLVMBasicBlockRef block = LLVMGetSuccessor(branch, i);
        for (unsigned steps = 0; steps < LONGEST_PATH && !map_get(&search->headers, block); steps++) {
            add_phis(search, block);
            LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
            if (LLVMGetNumSuccessors(end) != 1)
                break;
            block = LLVMGetSuccessor(end, 0);
        }
    }
}

static void add_user(struct search *search, LLVMValueRef user)
{
    if (LLVMIsATerminatorInst(user)) {
        add_decided_phis(search, user);
    } else if (LLVMIsAStoreInst(user)) {
        LLVMValueRef object = llvm_ext_underlying_object(ir_accessed_pointer(user));
        if (LLVMIsAAllocaInst(object))
            add(search, object);
    } else {
        add(search, user);
    }
}

static void note_loop(const struct llvm_ext_loop *loop, void *context)
{
    struct search *search = context;
    struct map inside = {.arena = search->arena};
    LLVMBasicBlockRef header = loop->blocks[0];
    map_put(&search->headers, header, header);
    for (size_t i = 0; i < loop->block_count; i++)
        map_put(&inside, loop->blocks[i], header);
    for (size_t i = 0; i < loop->block_count; i++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->blocks[i]);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(branch); j++)
            if (!map_get(&inside, LLVMGetSuccessor(branch, j)) && !map_get(&search->loops_left, branch))
                map_put(&search->loops_left, branch, header);
    }
}

/* The search starts from the function's parameters, which include the argument block, and from the results
 * of primitives, which include the ids. */
static void add_sources(struct search *search, LLVMValueRef function)
{
    for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
         parameter = LLVMGetNextParam(parameter))
        add(search, parameter);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (ir_callee(instruction) && ir_name_starts(ir_callee(instruction), "__weft_"))
                add(search, instruction);
}

LLVMValueRef opaque_value_build(struct job *job, LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value), signature = LLVMFunctionType(type, &type, 1, false);
    char *type_name = LLVMPrintTypeToString(type);
    char name[64];
    snprintf(name, sizeof name, OPAQUE_PREFIX "%s", type_name);
    LLVMDisposeMessage(type_name);

    LLVMValueRef function = LLVMGetNamedFunction(job->ir, name);
    if (!function) {
        static const char *const attributes[] = {"memory", "nosync", "nounwind", "speculatable",
                                                 "willreturn"};
        function = LLVMAddFunction(job->ir, name, signature);
        for (size_t i = 0; i < COUNT_OF(attributes); i++)
            ir_add_attribute(function, LLVMAttributeFunctionIndex, attributes[i], 0);
    }
    return LLVMBuildCall2(builder, signature, function, &value, 1, "");
}

static void hide_result(struct job *job, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(builder, ir_skip_phis(LLVMGetNextInstruction(instruction)));
    LLVMValueRef opaque = opaque_value_build(job, builder, instruction);
    LLVMReplaceAllUsesWith(instruction, opaque);
    LLVMSetOperand(opaque, 0, instruction);
}

static bool is_whole_constant(LLVMValueRef value)
{
    LLVMBool inexact = false;
    double number = LLVMIsAConstantFP(value) ? LLVMConstRealGetDouble(value, &inexact) : 0.5;
    return number == trunc(number);
}

/* Whether LLVM may find that a floating-point value is a converted integer: a choice if any operand
 * may be one, and arithmetic if all may. The search visits at most `steps` instructions. */
static bool may_be_converted_integer(LLVMValueRef value, unsigned *steps)
{
    if (LLVMIsASIToFPInst(value) || LLVMIsAUIToFPInst(value))
        return true;
    if (!LLVMIsAInstruction(value) || !*steps)
        return false;
    --*steps;

    bool needs_all =
        LLVMIsABinaryOperator(value) || (LLVMIsACallInst(value) && LLVMGetNumArgOperands(value) == 3);
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i);
        if (is_floating_point(operand) && !is_whole_constant(operand) &&
            may_be_converted_integer(operand, steps) != needs_all)
            return !needs_all;
    }
    return needs_all;
}

/* LLVM folds a conversion from an integer and back into an integer cast, which wraps out of range, as the
 * processor's conversion does not. Only the frozen conversions can be out of range. */
static void hide_converted_integers(struct job *job, LLVMBuilderRef builder)
{
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                LLVMValueRef cast = LLVMIsAFreezeInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
                if (!(LLVMIsAFPToSIInst(cast) || LLVMIsAFPToUIInst(cast)))
                    continue;
                LLVMValueRef number = LLVMGetOperand(cast, 0);
                if (is_opaque_value(number) || !may_be_converted_integer(number, &(unsigned){LONGEST_PATH}))
                    continue;
                LLVMPositionBuilderBefore(builder, cast);
                LLVMSetOperand(cast, 0, opaque_value_build(job, builder, number));
            }
}

void opaque_values_insert(struct job *job)
{
    struct arena *arena = &job->arena;
    struct search search = {arena, {.arena = arena}, {.arena = arena}, .loops_left = {.arena = arena}};
    FOR_EACH_FUNCTION (function, job->ir) {
        /* The image functions are meant to be folded, and all candidates of a tuning round have the same
         * image formats. */
        if (LLVMIsDeclaration(function) || ir_name_starts(function, "__weft_fold_"))
            continue;
        llvm_ext_visit_loops(function, note_loop, &search);
        add_sources(&search, function);
    }
    while (search.pending.count) {
        LLVMValueRef value = search.pending.items[--search.pending.count];
        FOR_EACH_USE (use, value)
            add_user(&search, LLVMGetUser(use));
    }

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    for (size_t i = 0; i < search.to_hide.count; i++)
        hide_result(job, builder, search.to_hide.items[i]);
    hide_converted_integers(job, builder);
    LLVMDisposeBuilder(builder);
}

bool is_opaque_value(LLVMValueRef instruction)
{
    return ir_callee(instruction) && ir_name_starts(ir_callee(instruction), OPAQUE_PREFIX);
}

/* LLVM also folds a conversion or a division into the constant arm of a select or a phi. */
static bool hides_constant(LLVMValueRef opaque)
{
    LLVMValueRef hidden = LLVMGetOperand(opaque, 0);
    if (LLVMIsConstant(hidden))
        return !LLVMIsUndef(hidden);
    if (!chooses_constant(hidden) || LLVMGetTypeKind(LLVMTypeOf(hidden)) == LLVMVectorTypeKind)
        return false;
    FOR_EACH_USE (use, opaque) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAFPToSIInst(user) || LLVMIsAFPToUIInst(user) ||
            (LLVMGetInstructionOpcode(user) == LLVMFDiv &&
             (LLVMIsConstant(LLVMGetOperand(user, 0)) || LLVMIsConstant(LLVMGetOperand(user, 1)))))
            return true;
    }
    return false;
}

/* Gives the plain value to stores, comparisons and phis, whose results folding cannot change. */
static void bypass(LLVMValueRef opaque)
{
    FOR_EACH_USE (use, opaque) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAPHINode(user) && !LLVMIsAStoreInst(user) && !LLVMIsAFCmpInst(user))
            continue;
        for (int i = 0; i < LLVMGetNumOperands(user); i++)
            if (LLVMGetOperandUse(user, i) == use)
                LLVMSetOperand(user, i, LLVMGetOperand(opaque, 0));
    }
}

void opaque_values_remove_unneeded(struct job *job)
{
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                if (!is_opaque_value(instruction))
                    continue;
                bypass(instruction);
                if (!LLVMGetFirstUse(instruction) || !hides_constant(instruction))
                    ir_replace(instruction, LLVMGetOperand(instruction, 0));
            }

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    hide_converted_integers(job, builder);
    LLVMDisposeBuilder(builder);
}

void opaque_values_lower_to_intrinsics(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir) {
        if (!ir_name_starts(function, OPAQUE_PREFIX))
            continue;
        FOR_EACH_USE (use, function) {
            LLVMValueRef opaque = LLVMGetUser(use), hidden = LLVMGetOperand(opaque, 0);
            LLVMTypeRef type = LLVMTypeOf(opaque);
            LLVMPositionBuilderBefore(builder, opaque);
            ir_replace(opaque, ir_call_intrinsic(builder, "llvm.arithmetic.fence", &type, 1, &hidden, 1));
        }
    }
    LLVMDisposeBuilder(builder);
}
