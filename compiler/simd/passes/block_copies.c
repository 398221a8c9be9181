/* Expands memcpy, memmove and memset into loads and stores, which the emitter can widen. A short one of
 * constant size becomes a few vector accesses, and any other a loop, as do all but the shortest once the
 * kernel's budget is spent. Only a memmove that would need a loop stays a call. The pass adds blocks, so it
 * runs before the control flow is normalised.
 *
 *     memcpy(p, q, 16)    =>    store (load <4 x i32> q), p */
#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

enum { MAX_UNIT = 4, PIECE_UNITS = 16, MAX_PIECES = 8 };

/* The units that a kernel may copy without loops. A copied unit under 4 bytes counts several times, since
 * no gather or scatter moves it. */
enum { IN_LINE_UNITS = 1024, NARROW_UNIT_WEIGHT = 8 };

struct copy {
    struct simd *simd;
    LLVMValueRef call;
    bool fills;
    unsigned unit;
};

static unsigned argument_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));
    return attribute ? MIN(LLVMGetEnumAttributeValue(attribute), MAX_UNIT) : 1;
}

static LLVMValueRef read_piece(const struct copy *copy, LLVMValueRef offset, unsigned units)
{
    struct simd *simd = copy->simd;
    LLVMTypeRef unit = LLVMIntTypeInContext(simd->context, 8 * copy->unit),
                type = units > 1 ? LLVMVectorType(unit, units) : unit;
    LLVMValueRef source = LLVMGetOperand(copy->call, 1);
    if (!copy->fills)
        return simd_load(simd, type, simd_offset_pointer(simd, source, offset), copy->unit);

    LLVMValueRef pattern =
        LLVMBuildMul(simd->builder, LLVMBuildZExtOrBitCast(simd->builder, source, unit, ""),
                     simd_constant(unit, 0x01010101), "");
    LLVMValueRef piece = units > 1 ? LLVMGetPoison(type) : pattern;
    for (unsigned i = 0; units > 1 && i < units; i++)
        piece = LLVMBuildInsertElement(simd->builder, piece, pattern, simd_i32(simd, i), "");
    return piece;
}

static void write_piece(const struct copy *copy, LLVMValueRef offset, LLVMValueRef piece)
{
    simd_store(copy->simd, piece, simd_offset_pointer(copy->simd, LLVMGetOperand(copy->call, 0), offset),
               copy->unit);
}

/* Expands a short copy. It loads all pieces before it stores any, so it is right for memmove too. */
static void expand_in_line(const struct copy *copy, unsigned units)
{
    LLVMValueRef pieces[MAX_PIECES], offsets[MAX_PIECES];
    unsigned count = divide_up(units, PIECE_UNITS);
    for (unsigned i = 0; i < count; i++) {
        offsets[i] = simd_i64(copy->simd, (int64_t)i * PIECE_UNITS * copy->unit);
        pieces[i] = read_piece(copy, offsets[i], MIN(PIECE_UNITS, units - i * PIECE_UNITS));
    }
    for (unsigned i = 0; i < count; i++)
        write_piece(copy, offsets[i], pieces[i]);
}

static void expand_as_loop(const struct copy *copy)
{
    struct simd *simd = copy->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMBasicBlockRef before = cfg_split_before(copy->call), after = LLVMGetInstructionParent(copy->call);
    LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(simd->context, after, "copy");
    LLVMPositionBuilderAtEnd(builder, before);
    LLVMValueRef size = LLVMBuildZExtOrBitCast(builder, LLVMGetOperand(copy->call, 2), simd->i64, "");
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, size, ""), body, after);

    LLVMPositionBuilderAtEnd(builder, body);
    LLVMValueRef index = LLVMBuildPhi(builder, simd->i64, "");
    LLVMValueRef offset = LLVMBuildNUWMul(builder, index, simd_i64(simd, copy->unit), "");
    write_piece(copy, offset, read_piece(copy, offset, 1));
    LLVMValueRef next = LLVMBuildNUWAdd(builder, index, simd_i64(simd, 1), "");
    LLVMAddIncoming(index, (LLVMValueRef[]){simd_i64(simd, 0), next}, (LLVMBasicBlockRef[]){before, body}, 2);
    LLVMValueRef end = LLVMBuildNUWAdd(builder, offset, simd_i64(simd, copy->unit), "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, end, size, ""), body, after);
}

/* Takes the cost of a copy without a loop from the budget, if that much is left. A copy of one piece of
 * words is free, because its loop would be no shorter. */
static bool spend(const struct copy *copy, uint64_t units, size_t *budget)
{
    if (units > (uint64_t)PIECE_UNITS * MAX_PIECES)
        return false;
    size_t cost = units * (copy->unit < MAX_UNIT && !copy->fills ? NARROW_UNIT_WEIGHT : 1);
    if (cost <= PIECE_UNITS)
        return true;
    if (cost > *budget)
        return false;
    *budget -= cost;
    return true;
}

static void expand(struct simd *simd, LLVMValueRef call, size_t *budget)
{
    struct copy copy = {simd, call, ir_name_starts(ir_callee(call), "llvm.memset"),
                        argument_alignment(call, 0)};
    int64_t size = 1;
    bool is_constant = simd_is_constant(LLVMGetOperand(call, 2), &size);
    if (!copy.fills)
        copy.unit = MIN(copy.unit, argument_alignment(call, 1));
    while (size % copy.unit)
        copy.unit /= 2;

    LLVMPositionBuilderBefore(simd->builder, call);
    if (is_constant && spend(&copy, (uint64_t)size / copy.unit, budget))
        expand_in_line(&copy, size / copy.unit);
    else if (ir_name_starts(ir_callee(call), "llvm.memmove"))
        return;
    else
        expand_as_loop(&copy);
    LLVMInstructionEraseFromParent(call);
}

void simd_expand_block_copies(struct simd *simd)
{
    size_t budget = job_budget(simd->job, IN_LINE_UNITS);
    FOR_EACH_FUNCTION (function, simd->job->ir)
        if (ir_name_starts(function, "llvm.memcpy") || ir_name_starts(function, "llvm.memset") ||
            ir_name_starts(function, "llvm.memmove"))
            FOR_EACH_USE (use, function)
                expand(simd, LLVMGetUser(use), &budget);
}
