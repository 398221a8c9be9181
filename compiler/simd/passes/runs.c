/* Makes each row of the tile hold work-items of one run, as analysis/splits.h defines it. Along a row, every
 * quotient of the id is then uniform and every remainder consecutive, without a guard. The kernel gets a
 * loop over dimension 0 of its group, which gives each row the next work-items up to the end of their run,
 * and leaves the remaining lanes idle. It divides once for each run.
 *
 *     body(id / n, id % n)
 * becomes
 *     for (start = 0; start < local_size; start += count) {
 *         if (start == end) { quotient = id / n; rest = id % n - start; end = start + n - id % n; }
 *         count = min(columns, end - start);
 *         if (column < count) body(quotient, rest + start + column);
 *     }
 *
 * The pass expects a kernel without barriers, yields or sub-groups. It does not keep the normal form. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/analysis/splits.h"

/* What is known of a row: its first local id, its number of work-items, and then one value for each split. */
enum { ROW_START, ROW_COUNT, ROW_SPLITS };

struct runs {
    struct simd *simd;
    const struct splits *splits;
    LLVMValueRef size, first_global_id;
    /* These are variables. `results` has the value of each split in the current run, less the local id if
     * it counts. */
    LLVMValueRef start, end, *results;
};

/* The computation of the splits for the first work-item of a run. */
struct evaluation {
    const struct runs *runs;
    LLVMValueRef local_id;
    LLVMValueRef followers; /* How many further work-items can be in the run, as far as is known yet. */
    struct map values;
};

static LLVMValueRef minimum(struct simd *simd, LLVMValueRef a, LLVMValueRef b)
{
    return simd_intrinsic(simd, "llvm.umin", 2, (LLVMValueRef[]){a, b});
}

static void limit_followers(struct evaluation *evaluation, LLVMValueRef most)
{
    struct simd *simd = evaluation->runs->simd;
    evaluation->followers =
        minimum(simd, evaluation->followers, LLVMBuildZExtOrBitCast(simd->builder, most, simd->i64, ""));
}

/* Ends the run before the sign bit of a counting value changes, so that it wraps in neither signedness. */
static void end_before_wrap(struct evaluation *evaluation, LLVMValueRef value)
{
    LLVMBuilderRef builder = evaluation->runs->simd->builder;
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMValueRef greatest = simd_constant(type, INT64_MAX >> (64 - LLVMGetIntTypeWidth(type)));
    limit_followers(evaluation, LLVMBuildAnd(builder, LLVMBuildNot(builder, value, ""), greatest, ""));
}

static LLVMValueRef evaluate_id(const struct evaluation *evaluation, LLVMValueRef call)
{
    if (primitive_of(call) == PRIMITIVE_LOCAL_ID)
        return evaluation->local_id;
    return LLVMBuildAdd(evaluation->runs->simd->builder, evaluation->runs->first_global_id,
                        evaluation->local_id, "");
}

/* Builds a value for the first work-item of the run. The kernel may not compute it for that work-item, so
 * the copy neither traps nor gives poison, and a disjoint `or` becomes the addition that it stands for. */
static LLVMValueRef evaluate(struct evaluation *evaluation, LLVMValueRef value)
{
    struct simd *simd = evaluation->runs->simd;
    LLVMValueRef copy = LLVMIsAInstruction(value) ? map_get(&evaluation->values, value) : value;
    if (copy)
        return copy;
    bool counts = trend_of(evaluation->runs->splits, value) == TREND_COUNTING;
    if (counts && primitive_of(value))
        return evaluate_id(evaluation, value);

    copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, evaluate(evaluation, LLVMGetOperand(value, i)));
    LLVMInsertIntoBuilder(simd->builder, copy);
    llvm_ext_drop_poison_flags(copy);
    if (counts && (LLVMIsASExtInst(value) || LLVMIsAZExtInst(value)))
        end_before_wrap(evaluation, LLVMGetOperand(copy, 0));
    if (LLVMGetInstructionOpcode(value) == LLVMOr && LLVMGetIsDisjoint(value))
        copy = LLVMBuildAdd(simd->builder, LLVMGetOperand(copy, 0), LLVMGetOperand(copy, 1), "");
    LLVMValueRef result = LLVMIsAGetElementPtrInst(value) ? copy : LLVMBuildFreeze(simd->builder, copy, "");
    if (instruction_is_division(copy)) {
        simd_guard_division(simd, copy);
        LLVMPositionBuilderAtEnd(simd->builder, LLVMGetInstructionParent(result));
    }
    map_put(&evaluation->values, value, result);
    return result;
}

/* Ends the run at the next multiple of a split's divisor. A signed division with a negative operand gets
 * a run of one work-item. */
static void end_before_multiple(struct evaluation *evaluation, struct split split)
{
    struct simd *simd = evaluation->runs->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMTypeRef type = LLVMTypeOf(split.instruction);
    LLVMValueRef dividend = evaluate(evaluation, LLVMGetOperand(split.instruction, 0));
    LLVMValueRef one = simd_constant(type, 1), divisor = simd_constant(type, (int64_t)split.divisor);
    if (!split.divisor)
        divisor =
            simd_intrinsic(simd, "llvm.umax", 2,
                           (LLVMValueRef[]){evaluate(evaluation, LLVMGetOperand(split.instruction, 1)), one});
    LLVMValueRef most = LLVMBuildSub(builder, LLVMBuildSub(builder, divisor, one, ""),
                                     LLVMBuildURem(builder, dividend, divisor, ""), "");
    LLVMOpcode opcode = LLVMGetInstructionOpcode(split.instruction);
    if (opcode == LLVMSDiv || opcode == LLVMSRem) {
        LLVMValueRef zero = LLVMConstNull(type), signs = LLVMBuildOr(builder, dividend, divisor, "");
        most = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSLT, signs, zero, ""), zero, most, "");
    }
    limit_followers(evaluation, most);
    end_before_wrap(evaluation, dividend);
}

static bool split_counts(const struct runs *runs, size_t index)
{
    return trend_of(runs->splits, runs->splits->list.items[index].instruction) == TREND_COUNTING;
}

/* Sets the variables for the run that begins at `start`. At the end of the group, that run is empty. */
static void begin_run(const struct runs *runs, LLVMValueRef start)
{
    struct simd *simd = runs->simd;
    LLVMBuilderRef builder = simd->builder;
    struct evaluation evaluation = {runs, start, runs->size, {.arena = simd->arena}};
    for (size_t i = 0; i < runs->splits->list.count; i++) {
        struct split split = runs->splits->list.items[i];
        LLVMValueRef result = evaluate(&evaluation, split.instruction);
        end_before_multiple(&evaluation, split);
        if (split_counts(runs, i)) {
            end_before_wrap(&evaluation, result);
            result = LLVMBuildSub(builder, result,
                                  LLVMBuildTruncOrBitCast(builder, start, LLVMTypeOf(result), ""), "");
        }
        LLVMBuildStore(builder, result, runs->results[i]);
    }
    LLVMValueRef last = LLVMBuildAdd(builder, start, evaluation.followers, "");
    LLVMBuildStore(builder, minimum(simd, LLVMBuildAdd(builder, last, simd_i64(simd, 1), ""), runs->size),
                   runs->end);
}

/* Takes the next work-items for a row, and stores in `facts` what is known of it. */
static void take_row(const struct runs *runs, LLVMValueRef *facts)
{
    struct simd *simd = runs->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef start = facts[ROW_START] = simd_read(simd, runs->start);
    LLVMBasicBlockRef run = simd_new_block(simd, "run"), row = simd_new_block(simd, "row");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, start, simd_read(simd, runs->end), ""), run,
                    row);
    LLVMPositionBuilderAtEnd(builder, run);
    begin_run(runs, start);
    LLVMBuildBr(builder, row);

    LLVMPositionBuilderAtEnd(builder, row);
    LLVMValueRef count = minimum(simd, LLVMBuildSub(builder, simd_read(simd, runs->end), start, ""),
                                 simd_i64(simd, simd->layout.columns));
    LLVMBuildStore(builder, LLVMBuildAdd(builder, start, count, ""), runs->start);
    facts[ROW_COUNT] = LLVMBuildTrunc(builder, count, simd->i32, "");
    for (size_t i = 0; i < runs->splits->list.count; i++) {
        LLVMValueRef result = simd_read(simd, runs->results[i]);
        if (split_counts(runs, i))
            result = LLVMBuildAdd(builder, result,
                                  LLVMBuildTruncOrBitCast(builder, start, LLVMTypeOf(result), ""), "");
        facts[ROW_SPLITS + i] = result;
    }
}

/* Fills all rows of the tile, and returns for each lane the facts of its own row. */
static LLVMValueRef *take_rows(const struct runs *runs, LLVMValueRef lane)
{
    struct simd *simd = runs->simd;
    size_t count = ROW_SPLITS + runs->splits->list.count;
    LLVMValueRef *own = ARENA_NEW(simd->arena, LLVMValueRef, 2 * count), *next = own + count;
    LLVMValueRef own_row =
        LLVMBuildLShr(simd->builder, lane, simd_i32(simd, __builtin_ctz(simd->layout.columns)), "");
    take_row(runs, own);
    for (unsigned row = 1; row < simd->layout.rows; row++) {
        take_row(runs, next);
        LLVMValueRef is_own = LLVMBuildICmp(simd->builder, LLVMIntEQ, own_row, simd_i32(simd, row), "");
        for (size_t i = 0; i < count; i++)
            own[i] = LLVMBuildSelect(simd->builder, is_own, next[i], own[i], "");
    }
    return own;
}

/* Adds the column to a row's first value. The run ends before the sum could wrap. */
static LLVMValueRef add_column(struct simd *simd, LLVMValueRef first, LLVMValueRef column)
{
    column = LLVMBuildIntCast2(simd->builder, column, LLVMTypeOf(first), true, "");
    if (LLVMIsATruncInst(column))
        LLVMSetNSW(column, true);
    LLVMValueRef sum = LLVMBuildNSWAdd(simd->builder, first, column, "");
    LLVMSetNUW(sum, true);
    return sum;
}

/* Replaces the splits and the ids of dimension 0, and makes each return go to `latch`. */
static void rewrite_body(const struct runs *runs, const LLVMValueRef *facts, LLVMValueRef column,
                         LLVMBasicBlockRef latch)
{
    struct simd *simd = runs->simd;
    LLVMValueRef local_id = add_column(simd, facts[ROW_START], column);
    LLVMValueRef global_id = LLVMBuildAdd(simd->builder, runs->first_global_id, local_id, "");
    for (size_t i = 0; i < runs->splits->list.count; i++)
        ir_replace(runs->splits->list.items[i].instruction,
                   split_counts(runs, i) ? add_column(simd, facts[ROW_SPLITS + i], column)
                                         : facts[ROW_SPLITS + i]);
    FOR_EACH_BLOCK (block, simd->kernel) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            enum primitive primitive = primitive_of(instruction);
            if (LLVMIsAReturnInst(instruction)) {
                LLVMInstructionEraseFromParent(instruction);
                LLVMPositionBuilderAtEnd(simd->builder, block);
                LLVMBuildBr(simd->builder, latch);
            } else if ((primitive == PRIMITIVE_LOCAL_ID || primitive == PRIMITIVE_GLOBAL_ID) &&
                       !primitive_dimension(instruction)) {
                ir_replace(instruction, primitive == PRIMITIVE_LOCAL_ID ? local_id : global_id);
            }
        }
    }
}

/* Starts a new entry block before `body`, with the kernel's variables and those of the loop. */
static struct runs begin_function(struct simd *simd, const struct splits *splits, LLVMBasicBlockRef body)
{
    LLVMPositionBuilderAtEnd(simd->builder, LLVMInsertBasicBlockInContext(simd->context, body, ""));
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    FOR_EACH_INSTRUCTION (variable, body) {
        if (LLVMIsAAllocaInst(variable)) {
            LLVMInstructionRemoveFromParent(variable);
            LLVMInsertIntoBuilder(simd->builder, variable);
        }
    }
    struct runs runs = {simd, splits, .results = ARENA_NEW(simd->arena, LLVMValueRef, splits->list.count)};
    runs.size = simd_local_size(simd, 0);
    runs.first_global_id = simd_first_global_id(simd, 0, primitive_call(simd, PRIMITIVE_GROUP_ID, 0));
    runs.start = simd_variable(simd, simd->i64);
    runs.end = simd_variable(simd, simd->i64);
    LLVMBuildStore(simd->builder, simd_i64(simd, 0), runs.start);
    LLVMBuildStore(simd->builder, simd_i64(simd, 0), runs.end);
    for (size_t i = 0; i < splits->list.count; i++) {
        LLVMTypeRef type = LLVMTypeOf(splits->list.items[i].instruction);
        runs.results[i] = simd_variable(simd, type);
        LLVMBuildStore(simd->builder, LLVMConstNull(type), runs.results[i]);
    }
    return runs;
}

void simd_follow_runs(struct simd *simd, const struct splits *splits)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(simd->kernel);
    struct runs runs = begin_function(simd, splits, body);
    LLVMValueRef lane = primitive_call(simd, PRIMITIVE_LANE, 0);
    LLVMValueRef column = LLVMBuildAnd(builder, lane, simd_i32(simd, simd->layout.columns - 1), "");
    LLVMBasicBlockRef header = simd_new_block(simd, "tile"), latch = simd_new_block(simd, ""),
                      after = simd_new_block(simd, "");
    LLVMBuildBr(builder, header);

    LLVMPositionBuilderAtEnd(builder, header);
    const LLVMValueRef *facts = take_rows(&runs, lane);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef has_item = LLVMBuildICmp(builder, LLVMIntSLT, column, facts[ROW_COUNT], "");
    LLVMValueRef goes_on = LLVMBuildICmp(builder, LLVMIntULT, simd_read(simd, runs.start), runs.size, "");
    LLVMBuildCondBr(builder, has_item, body, latch);

    LLVMPositionBuilder(builder, body, LLVMGetFirstInstruction(body));
    rewrite_body(&runs, facts, column, latch);
    LLVMPositionBuilderAtEnd(builder, latch);
    LLVMBuildCondBr(builder, goes_on, header, after);
    LLVMPositionBuilderAtEnd(builder, after);
    LLVMBuildRetVoid(builder);
    llvm_ext_promote_variables(simd->kernel);
}
