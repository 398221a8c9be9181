/* Strip-mines a planned loop: each new iteration covers as many old ones as a vector has lanes, and the lane
 * number tells which of them the body stands for. The result has that meaning only once it is vectorised.
 *
 *     for (i = 0; i < n; i++) body(i)    =>    for (i = 0; i < n; i += 16) if (i + lane() < n) body(i +
 * lane()) */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/loops/loop_plan.h"

/* Builds the value that an induction has `count` iterations after it was `value`. `next` is its update. */
static LLVMValueRef advance(struct simd *simd, LLVMValueRef next, LLVMValueRef value, LLVMValueRef count)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef step = LLVMGetOperand(next, 1);
    LLVMValueRef steps =
        LLVMBuildMul(builder, LLVMBuildIntCast2(builder, count, LLVMTypeOf(step), true, ""), step, "");
    LLVMValueRef result = LLVMInstructionClone(next);
    LLVMSetOperand(result, 0, value);
    LLVMSetOperand(result, 1, steps);
    LLVMInsertIntoBuilder(builder, result);

    /* In an active lane the result is a value that the induction really takes. It therefore keeps the
     * update's claims about wrapping, provided that the product cannot wrap either. */
    int64_t number = 0;
    if (LLVMIsAInstruction(steps) && simd_is_constant(step, &number) && number == (int16_t)number &&
        LLVMGetIntTypeWidth(LLVMTypeOf(step)) >= 32) {
        LLVMSetNSW(steps, true);
        LLVMSetNUW(steps, number >= 0);
    } else {
        llvm_ext_drop_poison_flags(result);
    }
    return result;
}

/* Gives an induction a new phi in `strip`, which moves on by a whole vector in `strip_latch`. */
static void rewrite_induction(struct loop_plan *plan, LLVMValueRef phi, LLVMValueRef lane,
                              LLVMBasicBlockRef strip, LLVMBasicBlockRef strip_latch)
{
    struct simd *simd = plan->simd;
    LLVMValueRef next = loop_next_value(plan, phi);
    LLVMPositionBuilderBefore(simd->builder, LLVMGetFirstInstruction(strip));
    LLVMValueRef base = LLVMBuildPhi(simd->builder, LLVMTypeOf(phi), "");

    /* A shift by the whole width could be too large, so the last step is taken apart. */
    simd_position_at_end(simd, strip_latch);
    LLVMValueRef last = advance(simd, next, base, simd_i32(simd, plan->width - 1));
    LLVMValueRef inputs[] = {loop_first_value(plan, phi), advance(simd, next, last, simd_i32(simd, 1))};
    LLVMAddIncoming(base, inputs, (LLVMBasicBlockRef[]){plan->preheader, strip_latch}, 2);
    simd_position_at_end(simd, strip);
    ir_replace(phi, advance(simd, next, base, lane));
}

/* Builds the new loop's header and latch around `body`. Returns the lane number. */
static LLVMValueRef build_strip_loop(struct loop_plan *plan, LLVMBasicBlockRef strip, LLVMBasicBlockRef body,
                                     LLVMBasicBlockRef strip_latch)
{
    struct simd *simd = plan->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef width = simd_i64(simd, plan->width);
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(plan->preheader), 0, strip);
    LLVMPositionBuilderAtEnd(builder, strip);
    LLVMValueRef later = LLVMBuildPhi(builder, simd->i64, ""); /* The iterations after that of lane 0. */
    LLVMValueRef lane = primitive_call(simd, PRIMITIVE_LANE, 0);
    int64_t repeats = 0;
    if (simd_is_constant(plan->repeats, &repeats) && repeats % plan->width == plan->width - 1) {
        LLVMBuildBr(builder, body);
    } else {
        LLVMValueRef last_lane = LLVMBuildTrunc(
            builder, simd_intrinsic(simd, "llvm.umin", 2, (LLVMValueRef[]){later, width}), simd->i32, "");
        LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLE, lane, last_lane, ""), body, strip_latch);
    }

    LLVMPositionBuilderAtEnd(builder, strip_latch);
    LLVMAddIncoming(later, (LLVMValueRef[]){plan->repeats, LLVMBuildSub(builder, later, width, "")},
                    (LLVMBasicBlockRef[]){plan->preheader, strip_latch}, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntUGE, later, width, ""), strip, plan->latch);
    return lane;
}

void loop_strip_mine(struct loop_plan *plan)
{
    /* The old latch keeps only its branch and comes to lie after the loop, so the exit's phis stay valid. */
    struct simd *simd = plan->simd;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(plan->latch);
    LLVMBasicBlockRef body_end = cfg_split_before(branch);
    LLVMInstructionEraseFromParent(branch);
    plan->blocks.items[plan->blocks.count - 1] = body_end;
    map_put(&plan->contains, plan->latch, NULL);
    map_put(&plan->contains, body_end, body_end);
    LLVMPositionBuilderAtEnd(simd->builder, plan->latch);
    LLVMBuildBr(simd->builder, plan->exit);

    LLVMBasicBlockRef strip = simd_new_block(simd, "strip"), strip_latch = simd_new_block(simd, "");
    map_put(&plan->contains, strip, strip);
    LLVMValueRef lane = build_strip_loop(plan, strip, plan->blocks.items[0], strip_latch);
    for (size_t i = 0; i < plan->inductions.count; i++)
        rewrite_induction(plan, plan->inductions.items[i], lane, strip, strip_latch);
    LLVMPositionBuilderAtEnd(simd->builder, body_end);
    if (plan->recurrences.count)
        loop_serialise_recurrences(plan, LLVMGetBasicBlockTerminator(strip));
    LLVMBuildBr(simd->builder, strip_latch);

    ARRAY_PUSH(simd->arena, plan->blocks, strip_latch);
    ARRAY_PUSH(simd->arena, plan->blocks, plan->blocks.items[0]);
    plan->blocks.items[0] = strip;
}
