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

#define MARK_PAUSE "weft.pause"

enum { STATE_ALIGNMENT = 128, MAX_STACK_VARIABLE = 8 << 10 };

static LLVMValueRef declare(struct simd *simd)
{
    LLVMTypeRef types[STEP_PARAMETER_COUNT];
    for (unsigned i = 0; i < STEP_PARAMETER_COUNT; i++)
        types[i] = i < STEP_RESUME ? simd->pointer : i < STEP_LOCAL_ID ? simd->i32 : simd->i64;
    types[STEP_LOCAL] = LLVMPointerTypeInContext(simd->context, SPACE_LOCAL);
    LLVMTypeRef type = LLVMFunctionType(simd->i32, types, STEP_PARAMETER_COUNT, false);
    LLVMValueRef function = LLVMAddFunction(simd->job->ir, "weft_step", type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    return function;
}

static void adopt_body(struct step *step)
{
    LLVMValueRef kernel = step->simd->kernel;
    FOR_EACH_BLOCK (block, kernel) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(step->function, block);
    }
    LLVMReplaceAllUsesWith(LLVMGetParam(kernel, 0), step_parameter(step, STEP_BLOCK));
    if (LLVMGetSubprogram(kernel))
        LLVMSetSubprogram(step->function, LLVMGetSubprogram(kernel));
    LLVMDeleteFunction(kernel);
    step->simd->kernel = step->function;
}

/* Builds a test of whether a pointer is in one of the workspace's areas, or just past its end. */
static LLVMValueRef is_in_area(const struct step *step, LLVMValueRef pointer, size_t start_field,
                               size_t size_field)
{
    struct simd *simd = step->simd;
    LLVMValueRef workspace = step_parameter(step, STEP_WORKSPACE), fields[2];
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
static LLVMValueRef lower_primitive(const struct step *step, LLVMValueRef call)
{
    struct simd *simd = step->simd;
    switch (primitive_of(call)) {
    case PRIMITIVE_GLOBAL_ID:    return step_parameter(step, STEP_GLOBAL_ID + primitive_dimension(call));
    case PRIMITIVE_LOCAL_ID:     return step_parameter(step, STEP_LOCAL_ID + primitive_dimension(call));
    case PRIMITIVE_GROUP_ID:     return step_parameter(step, STEP_GROUP_ID + primitive_dimension(call));
    case PRIMITIVE_ROOM:         return step_parameter(step, STEP_ROOM + primitive_dimension(call));
    case PRIMITIVE_SUB_GROUP_ID: return step_parameter(step, STEP_VECTOR);
    case PRIMITIVE_LOCAL_BASE:   return step_parameter(step, STEP_LOCAL);
    case PRIMITIVE_IS_LOCAL:
        return is_in_area(step, LLVMGetOperand(call, 0), offsetof(struct cpu_workspace, local),
                          offsetof(struct cpu_workspace, local_size));
    case PRIMITIVE_IS_PRIVATE:
        return is_in_area(step, LLVMGetOperand(call, 0), offsetof(struct cpu_workspace, state),
                          offsetof(struct cpu_workspace, state_size));
    case PRIMITIVE_CLOCK:        return ir_call_intrinsic(simd->builder, simd->machine.clock, NULL, 0, NULL, 0);
    case PRIMITIVE_LANE:         return simd_i32(simd, 0);
    case PRIMITIVE_ACTIVE_LANES: return simd_i32(simd, 1);
    case PRIMITIVE_BALLOT:       return LLVMBuildZExt(simd->builder, LLVMGetOperand(call, 1), simd->i32, "");
    case PRIMITIVE_SHUFFLE:      return LLVMGetOperand(call, 1);
    default:                     return NULL;
    }
}

static void lower_primitives_and_returns(const struct step *step)
{
    struct simd *simd = step->simd;
    FOR_EACH_BLOCK (block, step->function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (!LLVMIsACallInst(instruction) && !LLVMIsAReturnInst(instruction))
                continue;
            LLVMPositionBuilderBefore(simd->builder, instruction);
            LLVMValueRef value = lower_primitive(step, instruction);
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

static void find_pauses(struct step *step, enum primitive primitive)
{
    struct simd *simd = step->simd;
    ARRAY(LLVMValueRef) calls = {0};
    FOR_EACH_BLOCK (block, step->function)
        FOR_EACH_INSTRUCTION (call, block)
            if (primitive_of(call) == primitive)
                ARRAY_PUSH(simd->arena, calls, call);

    /* The two blocks of a suspend point hold only a branch, so splitting for the next one leaves them
     * alone. */
    for (size_t i = 0; i < calls.count; i++) {
        LLVMBasicBlockRef chain[4] = {cfg_split_before(calls.items[i])};
        chain[3] = LLVMGetInstructionParent(calls.items[i]);
        chain[1] = LLVMInsertBasicBlockInContext(simd->context, chain[3], "pause");
        chain[2] = LLVMInsertBasicBlockInContext(simd->context, chain[3], "resume");
        for (int j = 0; j < 3; j++) {
            LLVMPositionBuilderAtEnd(simd->builder, chain[j]);
            LLVMBuildBr(simd->builder, chain[j + 1]);
        }
        simd_mark(LLVMGetBasicBlockTerminator(chain[1]), MARK_PAUSE);
        LLVMInstructionEraseFromParent(calls.items[i]);
        ARRAY_PUSH(simd->arena, step->pauses, (struct pause){chain[1], chain[2]});
    }
}

static void move_to_state(struct step *step, LLVMValueRef variable)
{
    struct simd *simd = step->simd;
    uint64_t size = simd_variable_size(simd, variable);
    unsigned alignment = LLVMGetAlignment(variable);
    uint64_t offset = round_up(step->private_size, alignment);
    step->private_size = offset + size + (alignment > STATE_ALIGNMENT ? alignment : 0);

    LLVMPositionBuilderBefore(simd->builder, variable);
    LLVMValueRef address =
        simd_offset_pointer(simd, step_parameter(step, STEP_PRIVATE), simd_i64(simd, (int64_t)offset));
    simd_drop_lifetime_markers(variable);
    ir_replace(variable,
               alignment > STATE_ALIGNMENT ? simd_align_pointer(simd, address, alignment) : address);
}

/* Moves large variables, or all of them, from the stack to the vector's state. All must move if they have
 * to outlive a suspension, or if the kernel tells private pointers from others by their address. */
static void place_variables(struct step *step, bool all)
{
    ARRAY(LLVMValueRef) moved = {0};
    FOR_EACH_BLOCK (block, step->function)
        FOR_EACH_INSTRUCTION (variable, block)
            if (LLVMIsAAllocaInst(variable) && !simd_is_marked(variable, MARK_SCRATCH) &&
                (all || simd_variable_size(step->simd, variable) > MAX_STACK_VARIABLE))
                ARRAY_PUSH(step->simd->arena, moved, variable);
    for (size_t i = 0; i < moved.count; i++)
        move_to_state(step, moved.items[i]);
    step->private_size = round_up(step->private_size, STATE_ALIGNMENT);
}

/* Tells whether lockstep would copy too much code. It copies a block once for each region that contains
 * it, and with many conditional barriers most regions contain most blocks. */
static bool regions_overlap_too_much(const struct step *step)
{
    size_t allowance = 2000;
    for (size_t i = 0; i < step->cfg.blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, step->cfg.blocks.items[i]->ir)
            allowance += 3;
    size_t total = 0;
    for (unsigned pause = 0; pause <= step->pauses.count && total <= allowance; pause++)
        total += step_region(step, pause, &(struct map){.arena = step->simd->arena});
    return total > allowance;
}

/* Limits lockstep, because inlining the coroutine for each suspend point takes time that grows with the
 * cube of their number. */
static bool has_too_many_pauses(const struct step *step)
{
    return step->pauses.count > (step->simd->job->specialization->hot ? 192 : 64);
}

void step_build(struct step *step, struct simd *simd)
{
    *step = (struct step){.simd = simd, .function = declare(simd), .per_vector.arena = simd->arena};
    step->shared_type = LLVMStructTypeInContext(simd->context, NULL, 0, false);
    bool asks_for_space = primitive_is_used(simd, PRIMITIVE_IS_PRIVATE);
    adopt_body(step);
    lower_primitives_and_returns(step);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);

    find_pauses(step, PRIMITIVE_BARRIER);
    step->barrier_count = step->pauses.count;
    find_pauses(step, PRIMITIVE_YIELD);
    place_variables(step, asks_for_space || step->pauses.count);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    step->lockstep = true;
    if (step->pauses.count) {
        cfg_build(&step->cfg, simd->arena, step->function);
        step_find_agreement(step);
        step->lockstep = step->lockstep && !has_too_many_pauses(step) && !regions_overlap_too_much(step);
        step_split(step);
    }
}

size_t step_region(const struct step *step, unsigned pause, struct map *blocks)
{
    ARRAY(LLVMBasicBlockRef) work = {0};
    ARRAY_PUSH(blocks->arena, work,
               pause ? step->pauses.items[pause - 1].after : step->cfg.blocks.items[0]->ir);
    size_t size = 0;
    while (work.count) {
        LLVMBasicBlockRef block = work.items[--work.count];
        if (map_get(blocks, block))
            continue;
        map_put(blocks, block, block);
        FOR_EACH_INSTRUCTION (instruction, block)
            size++;
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; !simd_is_marked(terminator, MARK_PAUSE) && i < LLVMGetNumSuccessors(terminator);
             i++)
            ARRAY_PUSH(blocks->arena, work, LLVMGetSuccessor(terminator, i));
    }
    return size;
}
