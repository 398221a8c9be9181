/* Adds the checks of WEFT_CHECK to a kernel, as calls of the functions in builtins/checks.cl.
 *
 * Expects the program's functions to be inlined, its atomics to be lowered, and no optimisation but
 * mem2reg to have run, because LLVM would delete an access that it can prove wrong. The new calls must be
 * linked afterwards.
 *
 *     call void @__weft_barrier()      =>      call void @__weft_check_barrier(ptr %state, ptr @site, i32 1)
 */
#include "compiler/passes/passes.h"

#include "base/settings.h"
#include "compiler/checks/checks.h"
#include "compiler/passes/block.h"

#include <string.h>

/* The space for a struct state of builtins/checks.cl, in 64-bit words. */
enum { STATE_WORDS = 8 };

enum check_level compiler_check_level(void)
{
    return settings()->check_level;
}

bool compiler_checks_groups(const struct compiler_target *target)
{
    return target->isa->runs_group_on_one_thread && compiler_check_level() == CHECK_EVERYTHING;
}

/* Returns the first instruction after the allocas and the loads of the pointer arguments. */
static LLVMValueRef find_body_start(struct checks *checks)
{
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(checks->work_item));
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(checks->work_item))
        if (block_pointer_argument(checks->job, instruction) >= 0)
            start = LLVMGetNextInstruction(instruction);
    return start;
}

static void start(struct checks *checks)
{
    const struct kernel_description *kernel = checks->job->kernel;
    uint32_t slots = kernel->block_size - CHECK_SLOTS_SIZE(kernel->argument_count);
    LLVMBuilderRef builder = checks->builder;

    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(checks->work_item)));
    checks->state = LLVMBuildAlloca(builder, LLVMArrayType2(checks->i64, STATE_WORDS), "state");
    checks->body_start = find_body_start(checks);
    LLVMPositionBuilderBefore(builder, checks->body_start);
    checks->report = block_load(builder, checks->i64, slots + offsetof(struct check_slots, report));
    checks->shadow_offset =
        block_load(builder, checks->i64, slots + offsetof(struct check_slots, shadow_offset));
    checks_list_objects(checks);
    CHECKS_CALL(checks, "__weft_check_start", checks->report);
    if (!checks->shadows_groups)
        return;

    LLVMValueRef shadow =
        LLVMBuildGEP2(builder, LLVMInt8TypeInContext(checks->job->context),
                      block_dynamic_local_memory(checks->job), &checks->shadow_offset, 1, "");
    LLVMValueRef shadowed_size =
        LLVMBuildAdd(builder, checks->shadow_offset, checks_i64(checks, checks->static_shadowed_size), "");
    CHECKS_CALL(checks, "__weft_check_start_group", shadow, shadowed_size,
                checks_i32(checks, checks->granule_shift));
}

static void check_instruction(struct checks *checks, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(checks->builder, instruction);
    if (ir_calls(instruction, DIVISOR_MARK_NAME)) {
        CHECKS_CALL(checks, "__weft_check_divisor", checks_site(checks, instruction, 0),
                    LLVMGetOperand(instruction, 0));
        LLVMInstructionEraseFromParent(instruction);
    } else if (checks->shadows_groups && ir_calls(instruction, "__weft_barrier")) {
        LLVMValueRef site = checks_site(checks, instruction, 0);
        CHECKS_CALL(checks, "__weft_check_barrier", site, checks_i32(checks, checks->site_count));
        LLVMInstructionEraseFromParent(instruction);
    } else if (checks->shadows_groups && ir_calls(instruction, "__weft_sub_group_barrier")) {
        checks_call(checks, "__weft_check_sub_group_barrier", &checks->state, 1);
    } else {
        checks_guard_access(checks, instruction);
    }
}

void pass_add_checks(struct job *job, LLVMValueRef work_item)
{
    struct checks checks = {.job = job,
                            .work_item = work_item,
                            .builder = LLVMCreateBuilderInContext(job->context),
                            .layout = LLVMGetModuleDataLayout(job->ir),
                            .i32 = LLVMInt32TypeInContext(job->context),
                            .i64 = LLVMInt64TypeInContext(job->context),
                            .origins.arena = &job->arena,
                            .files.arena = &job->arena};
    ARRAY(LLVMValueRef) instructions = {0};
    bool has_barrier = false;
    FOR_EACH_BLOCK (block, work_item) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            ARRAY_PUSH(&job->arena, instructions, instruction);
            has_barrier |= ir_calls(instruction, "__weft_barrier");
        }
    }
    bool has_local_memory = checks_survey_local_memory(&checks, instructions.items, instructions.count);
    checks.shadows_groups = compiler_checks_groups(job->target) && job->kernel->observes_groups &&
                            (has_barrier || has_local_memory);
    start(&checks);

    for (size_t index = 0; index < instructions.count; index++)
        checks_follow_access(&checks, instructions.items[index]);
    /* The instructions are checked from last to first, so that splitting a block moves few of them. */
    for (size_t index = instructions.count; index-- > 0;)
        check_instruction(&checks, instructions.items[index]);
    LLVMDisposeBuilder(checks.builder);
}
