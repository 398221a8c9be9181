/* Finds the trend of each integer, and the splits. A trend holds only within a run, and passes/runs.c ends a
 * run wherever a quotient would change or an extended value would wrap. */
#include "compiler/simd/analysis/splits.h"

#include "compiler/simd/analysis/stride_rules.h"

/* A smaller divisor would leave most lanes idle, so its results stay varying. Each split costs scalar code
 * for every row of the tile, which limits their number. */
enum { LEAST_DIVISOR = 5, MOST_SPLITS = 12 };

static const enum trend trends[] = {TREND_UNKNOWN, TREND_FIXED, TREND_COUNTING};

enum trend trend_of(const struct splits *splits, LLVMValueRef value)
{
    const enum trend *known = map_get(&splits->trends, value);
    return known ? *known : LLVMIsAConstantInt(value) ? TREND_FIXED : TREND_UNKNOWN;
}

/* Returns the divisor that a constant second operand stands for. A mask stands for 2^n if its low n bits
 * are all alike. */
static uint64_t constant_divisor(LLVMOpcode opcode, int64_t constant, unsigned bits)
{
    if (opcode == LLVMAnd)
        constant = constant == 0 || constant == -1 ? 0 : __builtin_ctzll(constant & 1 ? ~constant : constant);
    if (opcode == LLVMAnd || opcode == LLVMLShr || opcode == LLVMAShr)
        return (uint64_t)constant < bits ? UINT64_C(1) << constant : 1;
    return MAX(constant, 1);
}

/* Records a split and returns its trend, or returns TREND_UNKNOWN if it is not worth following. */
static enum trend add_split(struct simd *simd, struct splits *splits, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    struct split split = {instruction, 0};
    int64_t constant = 0;
    if (simd_is_constant(LLVMGetOperand(instruction, 1), &constant))
        split.divisor = constant_divisor(opcode, constant, integer_bits(instruction));
    if (splits->list.count == MOST_SPLITS ||
        (split.divisor ? split.divisor < LEAST_DIVISOR : !instruction_is_division(instruction)))
        return TREND_UNKNOWN;
    ARRAY_PUSH(simd->arena, splits->list, split);
    return opcode == LLVMURem || opcode == LLVMSRem || (opcode == LLVMAnd && constant & 1) ? TREND_COUNTING
                                                                                           : TREND_FIXED;
}

static enum trend trend_with_counting_operand(struct simd *simd, struct splits *splits,
                                              LLVMValueRef instruction)
{
    bool first_counts = trend_of(splits, LLVMGetOperand(instruction, 0)) == TREND_COUNTING;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMTrunc:  return integer_bits(instruction) >= 8 ? TREND_COUNTING : TREND_UNKNOWN;
    case LLVMSExt:
    case LLVMZExt:
    case LLVMFreeze:
    case LLVMAdd:    return TREND_COUNTING;
    case LLVMOr:     return LLVMGetIsDisjoint(instruction) ? TREND_COUNTING : TREND_UNKNOWN;
    case LLVMSub:    return first_counts ? TREND_COUNTING : TREND_UNKNOWN;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMAnd:    return first_counts ? add_split(simd, splits, instruction) : TREND_UNKNOWN;
    default:         return TREND_UNKNOWN;
    }
}

static enum trend find_trend(struct simd *simd, struct splits *splits, LLVMValueRef instruction)
{
    if (!type_is(LLVMTypeOf(instruction), LLVMIntegerTypeKind) || !integer_bits(instruction) ||
        !instruction_is_rematerialisable(instruction))
        return TREND_UNKNOWN;
    int64_t offset = 0;
    if (LLVMIsALoadInst(instruction))
        return simd_block_offset(simd, LLVMGetOperand(instruction, 0), &offset) ? TREND_FIXED : TREND_UNKNOWN;
    enum primitive primitive = primitive_of(instruction);
    if (primitive == PRIMITIVE_GLOBAL_ID || primitive == PRIMITIVE_LOCAL_ID)
        return primitive_dimension(instruction) ? TREND_FIXED : TREND_COUNTING;
    if (primitive)
        return primitive == PRIMITIVE_GROUP_ID ? TREND_FIXED : TREND_UNKNOWN;

    unsigned counts[COUNT_OF(trends)] = {0};
    for (int i = 0; i < LLVMGetNumOperands(instruction) - (LLVMIsACallInst(instruction) ? 1 : 0); i++)
        counts[trend_of(splits, LLVMGetOperand(instruction, i))]++;
    if (counts[TREND_UNKNOWN] || counts[TREND_COUNTING] > 1)
        return TREND_UNKNOWN;
    return counts[TREND_COUNTING] ? trend_with_counting_operand(simd, splits, instruction) : TREND_FIXED;
}

struct splits splits_find(const struct analysis *kernel)
{
    struct splits splits = {.trends.arena = kernel->simd->arena};
    for (size_t i = 0; i < kernel->flow.cfg.blocks.count; i++) {
        FOR_EACH_INSTRUCTION (instruction, kernel->flow.cfg.blocks.items[i]->ir) {
            enum trend trend = find_trend(kernel->simd, &splits, instruction);
            if (trend != TREND_UNKNOWN)
                map_put(&splits.trends, instruction, (void *)&trends[trend]);
        }
    }
    return splits;
}
