/* Turns the kernel, which runs one vector, into a coroutine. Its ids become parameters, its suspend points
 * get blocks of their own, and the variables that cannot stay on the stack move to the worker's state. It
 * expects all barriers and yields to be in the kernel itself, and leaves no call of a primitive there.
 *
 *     kernel(block) { a(local_id(0)); barrier(); b; }
 * becomes
 *     coroutine(block, resume, id, ...) { if (resume == 0) { a(id); return 1; } b; return 0; } */
#include "compiler/simd/barriers/coroutine.h"

#include "compiler/targets/cpu/cpu.h"

#include <llvm-c/DebugInfo.h>

#define MARK_SUSPEND "weft.suspend"

enum { STATE_ALIGNMENT = 128, MAX_STACK_VARIABLE = 8 << 10 };

static LLVMValueRef declare(struct simd *simd)
{
    LLVMTypeRef types[COROUTINE_PARAMETER_COUNT];
    for (unsigned i = 0; i < COROUTINE_PARAMETER_COUNT; i++)
        types[i] = i < COROUTINE_RESUME ? simd->pointer : i < COROUTINE_LOCAL_ID ? simd->i32 : simd->i64;
    types[COROUTINE_LOCAL] = LLVMPointerTypeInContext(simd->context, SPACE_LOCAL);
    LLVMTypeRef type = LLVMFunctionType(simd->i32, types, COROUTINE_PARAMETER_COUNT, false);
    LLVMValueRef function = LLVMAddFunction(simd->job->ir, "weft_coroutine", type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    return function;
}

static void adopt_body(struct coroutine *coroutine)
{
    LLVMValueRef kernel = coroutine->simd->kernel;
    FOR_EACH_BLOCK (block, kernel) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(coroutine->function, block);
    }
    LLVMReplaceAllUsesWith(LLVMGetParam(kernel, 0), coroutine_parameter(coroutine, COROUTINE_BLOCK));
    if (LLVMGetSubprogram(kernel))
        LLVMSetSubprogram(coroutine->function, LLVMGetSubprogram(kernel));
    LLVMDeleteFunction(kernel);
    coroutine->simd->kernel = coroutine->function;
}

/* Builds a test of whether a pointer is in one of the workspace's areas, or just past its end. */
static LLVMValueRef is_in_area(const struct coroutine *coroutine, LLVMValueRef pointer, size_t start_field,
                               size_t size_field)
{
    struct simd *simd = coroutine->simd;
    LLVMValueRef workspace = coroutine_parameter(coroutine, COROUTINE_WORKSPACE), fields[2];
    for (int i = 0; i < 2; i++) {
        LLVMValueRef offset = simd_i64(simd, (int64_t)(i ? size_field : start_field));
        fields[i] = simd_load(simd, simd->i64, simd_offset_pointer(simd, workspace, offset), 8);
    }
    LLVMValueRef address = LLVMBuildPtrToInt(simd->builder, pointer, simd->i64, "");
    return LLVMBuildICmp(simd->builder, LLVMIntULE, LLVMBuildSub(simd->builder, address, fields[0], ""),
                         fields[1], "");
}

/* Returns the value that replaces a call, or NULL if there is none. Calls of the sub-group primitives
 * remain only at width 1, since the emitter replaces them otherwise. */
static LLVMValueRef lower_primitive(const struct coroutine *coroutine, LLVMValueRef call)
{
    struct simd *simd = coroutine->simd;
    switch (primitive_of(call)) {
    case PRIMITIVE_GLOBAL_ID:
        return coroutine_parameter(coroutine, COROUTINE_GLOBAL_ID + primitive_dimension(call));
    case PRIMITIVE_LOCAL_ID:
        return coroutine_parameter(coroutine, COROUTINE_LOCAL_ID + primitive_dimension(call));
    case PRIMITIVE_GROUP_ID:
        return coroutine_parameter(coroutine, COROUTINE_GROUP_ID + primitive_dimension(call));
    case PRIMITIVE_REMAINING_LANES:
        return coroutine_parameter(coroutine, COROUTINE_REMAINING_LANES + primitive_dimension(call));
    case PRIMITIVE_SUB_GROUP_ID: return coroutine_parameter(coroutine, COROUTINE_VECTOR);
    case PRIMITIVE_LOCAL_BASE:   return coroutine_parameter(coroutine, COROUTINE_LOCAL);
    case PRIMITIVE_THREAD_COPIES:
        return simd_load(simd, LLVMTypeOf(call),
                         simd_offset_pointer(simd, coroutine_parameter(coroutine, COROUTINE_WORKSPACE),
                                             simd_i64(simd, offsetof(struct cpu_workspace, copies))),
                         8);
    case PRIMITIVE_IS_LOCAL:
        return is_in_area(coroutine, LLVMGetOperand(call, 0), offsetof(struct cpu_workspace, local),
                          offsetof(struct cpu_workspace, local_size));
    case PRIMITIVE_IS_PRIVATE:
        return is_in_area(coroutine, LLVMGetOperand(call, 0), offsetof(struct cpu_workspace, state),
                          offsetof(struct cpu_workspace, state_size));
    case PRIMITIVE_CLOCK:        return ir_call_intrinsic(simd->builder, simd->machine.clock, NULL, 0, NULL, 0);
    case PRIMITIVE_LANE:         return simd_i32(simd, 0);
    case PRIMITIVE_ACTIVE_LANES: return simd_i64(simd, 1);
    case PRIMITIVE_BALLOT:       return LLVMBuildZExt(simd->builder, LLVMGetOperand(call, 1), simd->i64, "");
    case PRIMITIVE_SHUFFLE:      return LLVMGetOperand(call, 1);
    default:                     return NULL;
    }
}

static void lower_primitives_and_returns(const struct coroutine *coroutine)
{
    struct simd *simd = coroutine->simd;
    FOR_EACH_BLOCK (block, coroutine->function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (!LLVMIsACallInst(instruction) && !LLVMIsAReturnInst(instruction))
                continue;
            LLVMPositionBuilderBefore(simd->builder, instruction);
            LLVMValueRef value = lower_primitive(coroutine, instruction);
            if (LLVMIsAReturnInst(instruction))
                LLVMBuildRet(simd->builder, simd_i32(simd, 0));
            if (value)
                ir_replace(instruction, value);
            else if (LLVMIsAReturnInst(instruction) ||
                     primitive_of(instruction) == PRIMITIVE_SUB_GROUP_BARRIER)
                LLVMInstructionEraseFromParent(instruction);
        }
    }
}

static void find_suspend_points(struct coroutine *coroutine, enum primitive primitive)
{
    struct simd *simd = coroutine->simd;
    ARRAY(LLVMValueRef) calls = {0};
    FOR_EACH_BLOCK (block, coroutine->function)
        FOR_EACH_INSTRUCTION (call, block)
            if (primitive_of(call) == primitive)
                ARRAY_PUSH(simd->arena, calls, call);

    /* The two blocks of a suspend point hold only a branch, so splitting for the next one leaves them
     * alone. */
    for (size_t i = 0; i < calls.count; i++) {
        LLVMBasicBlockRef chain[4] = {cfg_split_before(calls.items[i])};
        chain[3] = LLVMGetInstructionParent(calls.items[i]);
        chain[1] = LLVMInsertBasicBlockInContext(simd->context, chain[3], "suspend");
        chain[2] = LLVMInsertBasicBlockInContext(simd->context, chain[3], "resume");
        for (int j = 0; j < 3; j++) {
            LLVMPositionBuilderAtEnd(simd->builder, chain[j]);
            LLVMBuildBr(simd->builder, chain[j + 1]);
        }
        simd_mark(LLVMGetBasicBlockTerminator(chain[1]), MARK_SUSPEND);
        LLVMInstructionEraseFromParent(calls.items[i]);
        ARRAY_PUSH(simd->arena, coroutine->suspend_points, (struct suspend_point){chain[1], chain[2]});
    }
}

static void move_to_state(struct coroutine *coroutine, LLVMValueRef variable)
{
    struct simd *simd = coroutine->simd;
    uint64_t size = simd_variable_size(simd, variable);
    unsigned alignment = LLVMGetAlignment(variable);
    uint64_t offset = round_up(coroutine->private_size, alignment);
    coroutine->private_size = offset + size + (alignment > STATE_ALIGNMENT ? alignment : 0);

    LLVMPositionBuilderBefore(simd->builder, variable);
    LLVMValueRef address = simd_offset_pointer(simd, coroutine_parameter(coroutine, COROUTINE_PRIVATE),
                                               simd_i64(simd, (int64_t)offset));
    simd_drop_lifetime_markers(variable);
    ir_replace(variable,
               alignment > STATE_ALIGNMENT ? simd_align_pointer(simd, address, alignment) : address);
}

/* Moves large variables, or all of them, from the stack to the vector's state. All must move if they have
 * to outlive a suspension, or if the kernel tells private pointers from others by their address. */
static void place_variables(struct coroutine *coroutine, bool all)
{
    ARRAY(LLVMValueRef) moved = {0};
    FOR_EACH_BLOCK (block, coroutine->function)
        FOR_EACH_INSTRUCTION (variable, block)
            if (LLVMIsAAllocaInst(variable) && !simd_is_marked(variable, MARK_SCRATCH) &&
                (all || simd_variable_size(coroutine->simd, variable) > MAX_STACK_VARIABLE))
                ARRAY_PUSH(coroutine->simd->arena, moved, variable);
    for (size_t i = 0; i < moved.count; i++)
        move_to_state(coroutine, moved.items[i]);
    coroutine->private_size = round_up(coroutine->private_size, STATE_ALIGNMENT);
}

/* Tells whether lockstep would copy too much code. It copies a block once for each region that contains
 * it, and with many conditional barriers most regions contain most blocks. */
static bool regions_overlap_too_much(const struct coroutine *coroutine)
{
    size_t allowance = 2000;
    for (size_t i = 0; i < coroutine->cfg.blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, coroutine->cfg.blocks.items[i]->ir)
            allowance += 3;
    size_t total = 0;
    for (unsigned point = 0; point <= coroutine->suspend_points.count && total <= allowance; point++)
        total += coroutine_region(coroutine, point, &(struct map){.arena = coroutine->simd->arena});
    return total > allowance;
}

/* Limits lockstep, because inlining the coroutine for each suspend point takes time that grows with the
 * cube of their number. */
static bool has_too_many_suspend_points(const struct coroutine *coroutine)
{
    return coroutine->suspend_points.count > (coroutine->simd->job->specialization->hot ? 192 : 64);
}

void coroutine_build(struct coroutine *coroutine, struct simd *simd)
{
    *coroutine = (struct coroutine){.simd = simd, .function = declare(simd), .per_vector.arena = simd->arena};
    coroutine->shared_type = LLVMStructTypeInContext(simd->context, NULL, 0, false);
    bool asks_for_space = primitive_is_used(simd, PRIMITIVE_IS_PRIVATE);
    adopt_body(coroutine);
    lower_primitives_and_returns(coroutine);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);

    find_suspend_points(coroutine, PRIMITIVE_BARRIER);
    coroutine->barrier_count = coroutine->suspend_points.count;
    find_suspend_points(coroutine, PRIMITIVE_YIELD);
    place_variables(coroutine, asks_for_space || coroutine->suspend_points.count);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    coroutine->lockstep = true;
    if (coroutine->suspend_points.count) {
        cfg_build(&coroutine->cfg, simd->arena, coroutine->function);
        coroutine_find_group_uniformity(coroutine);
        coroutine->lockstep = coroutine->lockstep && !has_too_many_suspend_points(coroutine) &&
                              !regions_overlap_too_much(coroutine);
        coroutine_split(coroutine);
    }
}

size_t coroutine_region(const struct coroutine *coroutine, unsigned point, struct map *blocks)
{
    ARRAY(LLVMBasicBlockRef) work = {0};
    ARRAY_PUSH(blocks->arena, work,
               point ? coroutine->suspend_points.items[point - 1].after : coroutine->cfg.blocks.items[0]->ir);
    size_t size = 0;
    while (work.count) {
        LLVMBasicBlockRef block = work.items[--work.count];
        if (map_get(blocks, block))
            continue;
        map_put(blocks, block, block);
        FOR_EACH_INSTRUCTION (instruction, block)
            size++;
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0;
             !simd_is_marked(terminator, MARK_SUSPEND) && i < LLVMGetNumSuccessors(terminator); i++)
            ARRAY_PUSH(blocks->arena, work, LLVMGetSuccessor(terminator, i));
    }
    return size;
}
