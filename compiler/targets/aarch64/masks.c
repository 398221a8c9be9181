/* Keeps each mask as a vector of integers whose lanes are 0 or -1, as the comparisons make it and as the
 * selects need it. The back end would narrow a mask to bytes wherever it leaves a block or meets another, and
 * widen it again for each use.
 *
 * Expects finished IR. Afterwards a vector of i1 is used only in the block that makes it, or by an
 * instruction that has no other form. The replaced instructions are left for a pass that removes dead code.
 *
 *     %m = phi <8 x i1> ...                           %m = phi <8 x i32> ...
 *     select <8 x i1> %m, <8 x i32> %a, %b     =>     or (and %m, %a), (and (not %m), %b) */
#include "compiler/ir/cfg.h"
#include "compiler/targets/aarch64/registers.h"

enum { USUAL_BITS = 32, LEAST_VECTOR_BITS = 64, SEARCH_DEPTH = 5 };

struct masks {
    struct lowering lowering;
    struct map wide; /* from a mask to its integers */
    ARRAY(LLVMValueRef) phis;
};

static bool is_mask(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return type_is(type, LLVMVectorTypeKind) && type_length(type) > 1 &&
           type_element(type) == LLVMInt1TypeInContext(LLVMGetTypeContext(type));
}

static unsigned length_of(LLVMValueRef vector)
{
    return type_length(LLVMTypeOf(vector));
}

static unsigned bits_of(const struct masks *masks, LLVMValueRef vector)
{
    return lowering_element_bits(&masks->lowering, LLVMTypeOf(vector));
}

static LLVMTypeRef integers(const struct masks *masks, unsigned bits, unsigned length)
{
    return LLVMVectorType(lowering_integer(&masks->lowering, bits), length);
}

static bool needs_sve(const struct masks *masks, LLVMValueRef vector)
{
    return lowering_needs_sve(&masks->lowering, LLVMTypeOf(vector));
}

/* ---- The size of a mask's integers ---- */

/* Of two sizes, the usual one is preferred, and then the smaller. 0 stands for none. */
static unsigned better_bits(unsigned first, unsigned second)
{
    if (first == USUAL_BITS || second == USUAL_BITS)
        return USUAL_BITS;
    return first && second ? MIN(first, second) : first + second;
}

/* Returns the best size among the comparisons from which a mask is made, or 0. */
static unsigned compared_bits(const struct masks *masks, LLVMValueRef mask, unsigned depth)
{
    if (!LLVMIsAInstruction(mask) || !is_mask(mask))
        return 0;
    if (map_get(&masks->wide, mask))
        return bits_of(masks, map_get(&masks->wide, mask));
    if (LLVMIsACmpInst(mask) && !is_mask(LLVMGetOperand(mask, 0)))
        return MIN(power_of_two_ceiling(bits_of(masks, LLVMGetOperand(mask, 0))), 64);
    unsigned bits = 0;
    for (int i = 0; depth && bits != USUAL_BITS && i < MIN(LLVMGetNumOperands(mask), 3); i++)
        bits = better_bits(bits, compared_bits(masks, LLVMGetOperand(mask, i), depth - 1));
    return bits;
}

static LLVMTypeRef wide_type(const struct masks *masks, LLVMValueRef mask)
{
    unsigned bits = compared_bits(masks, mask, SEARCH_DEPTH), length = length_of(mask);
    unsigned least = MAX(LEAST_VECTOR_BITS / power_of_two_ceiling(length), 8);
    return integers(masks, MAX(bits ? bits : USUAL_BITS, least), length);
}

/* ---- Between the two forms ---- */

/* Returns a mask as integers of `type`. The undefined lanes of a constant become 0. */
static LLVMValueRef wide(struct masks *masks, LLVMValueRef mask, LLVMTypeRef type)
{
    if (!LLVMIsConstant(mask)) {
        LLVMValueRef known = map_get(&masks->wide, mask);
        return LLVMBuildIntCast2(masks->lowering.builder, known ? known : mask, type, true, "");
    }
    LLVMValueRef *lanes = ARENA_NEW(&masks->lowering.job->arena, LLVMValueRef, length_of(mask));
    LLVMValueRef set = LLVMConstAllOnes(type_element(LLVMTypeOf(mask)));
    for (unsigned i = 0; i < length_of(mask); i++)
        lanes[i] = simd_constant(type_element(type), LLVMGetAggregateElement(mask, i) == set ? -1 : 0);
    return LLVMConstVector(lanes, length_of(mask));
}

static LLVMValueRef narrow(struct masks *masks, LLVMValueRef lanes)
{
    return LLVMBuildICmp(masks->lowering.builder, LLVMIntSLT, lanes, LLVMConstNull(LLVMTypeOf(lanes)), "");
}

static LLVMValueRef blend(struct masks *masks, LLVMValueRef lanes, LLVMValueRef chosen, LLVMValueRef other)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    return LLVMBuildOr(builder, LLVMBuildAnd(builder, chosen, lanes, ""),
                       LLVMBuildAnd(builder, other, LLVMBuildNot(builder, lanes, ""), ""), "");
}

static LLVMValueRef splat(struct masks *masks, LLVMValueRef scalar, unsigned length)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    LLVMValueRef none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), length));
    LLVMValueRef zeros = LLVMConstNull(integers(masks, 32, length));
    LLVMValueRef first = LLVMBuildInsertElement(builder, none, scalar, LLVMGetAggregateElement(zeros, 0), "");
    return LLVMBuildShuffleVector(builder, first, none, zeros, "");
}

/* Returns the constant whose lane n has only bit n set. */
static LLVMValueRef lane_bits(struct masks *masks, unsigned length)
{
    LLVMValueRef lanes[SIMD_MAX_WIDTH];
    for (unsigned i = 0; i < length; i++)
        lanes[i] = LLVMConstInt(lowering_integer(&masks->lowering, length > 32 ? 64 : 32), 1ULL << i, false);
    return LLVMConstVector(lanes, length);
}

/* Returns the integers of the mask that has these bits. Often all of them are copies of one condition. */
static LLVMValueRef from_bits(struct masks *masks, LLVMValueRef bits, LLVMTypeRef type)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    unsigned length = type_length(type);
    if (LLVMIsASExtInst(bits) && bits_of(masks, LLVMGetOperand(bits, 0)) == 1)
        return splat(masks, LLVMBuildSExt(builder, LLVMGetOperand(bits, 0), type_element(type), ""), length);
    LLVMValueRef each = lane_bits(masks, length);
    LLVMValueRef all =
        splat(masks, LLVMBuildZExtOrBitCast(builder, bits, type_element(LLVMTypeOf(each)), ""), length);
    return LLVMBuildSExt(builder, LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, all, each, ""), ""), type,
                         "");
}

static LLVMValueRef reduce(struct masks *masks, const char *intrinsic, LLVMValueRef vector)
{
    LLVMTypeRef type = LLVMTypeOf(vector);
    return ir_call_intrinsic(masks->lowering.builder, intrinsic, &type, 1, &vector, 1);
}

/* The back end has good code for this only with NEON. */
static LLVMValueRef to_bits(struct masks *masks, LLVMValueRef mask, LLVMTypeRef type)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    if (masks->lowering.job->target->vector_bits == AARCH64_NEON_BITS)
        return LLVMBuildBitCast(builder, narrow(masks, map_get(&masks->wide, mask)), type, "");
    LLVMValueRef each = lane_bits(masks, length_of(mask));
    each = LLVMBuildAnd(builder, wide(masks, mask, LLVMTypeOf(each)), each, "");
    return LLVMBuildTruncOrBitCast(builder, reduce(masks, "llvm.vector.reduce.add", each), type, "");
}

/* Builds the test of whether any lane is set or, with `for_all`, whether all are. */
static LLVMValueRef test_lanes(struct masks *masks, LLVMValueRef lanes, bool for_all)
{
    struct lowering *lowering = &masks->lowering;
    LLVMBuilderRef builder = lowering->builder;
    unsigned vector_bits = lowering->job->target->vector_bits;
    while (length_of(lanes) * bits_of(masks, lanes) > vector_bits) {
        unsigned half = length_of(lanes) / 2;
        lanes = LLVMBuildBinOp(builder, for_all ? LLVMAnd : LLVMOr, registers_slice(lowering, lanes, 0, half),
                               registers_slice(lowering, lanes, half, half), "");
    }
    unsigned size = length_of(lanes) * bits_of(masks, lanes);
    if (size == vector_bits && needs_sve(masks, lanes)) {
        lanes = registers_to_scalable(lowering, lanes);
        LLVMValueRef found = LLVMBuildICmp(builder, for_all ? LLVMIntEQ : LLVMIntNE, lanes,
                                           LLVMConstNull(LLVMTypeOf(lanes)), "");
        found = reduce(masks, "llvm.vector.reduce.or", found);
        return for_all ? LLVMBuildNot(builder, found, "") : found;
    }
    if (size > LEAST_VECTOR_BITS && bits_of(masks, lanes) == 64)
        lanes = LLVMBuildBitCast(builder, lanes, integers(masks, 32, size / 32), "");
    return LLVMBuildIsNotNull(
        builder, reduce(masks, for_all ? "llvm.vector.reduce.umin" : "llvm.vector.reduce.umax", lanes), "");
}

/* ---- Instructions that use masks ---- */

static LLVMValueRef select_in_registers(struct masks *masks, LLVMValueRef lanes, LLVMValueRef chosen,
                                        LLVMValueRef other)
{
    struct lowering *lowering = &masks->lowering;
    unsigned length = lowering->job->target->vector_bits / bits_of(masks, lanes);
    unsigned count = divide_up(length_of(lanes), length);
    LLVMValueRef *pieces = ARENA_NEW(&lowering->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operands[] = {lanes, chosen, other};
        for (size_t j = 0; j < COUNT_OF(operands); j++)
            operands[j] =
                registers_to_scalable(lowering, registers_slice(lowering, operands[j], i * length, length));
        LLVMValueRef predicate = LLVMBuildIsNotNull(lowering->builder, operands[0], "");
        pieces[i] = registers_to_fixed(
            lowering, LLVMBuildSelect(lowering->builder, predicate, operands[1], operands[2], ""));
    }
    return registers_join(lowering, pieces, count, length_of(lanes));
}

/* Bitwise operations would spread the poison of a lane that is not chosen, which a select does not. */
static bool may_hold_poison(LLVMValueRef value)
{
    return LLVMIsUndef(value) || LLVMIsAConstantVector(value);
}

static LLVMValueRef build_select(struct masks *masks, LLVMValueRef select)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    LLVMTypeRef type = LLVMTypeOf(select);
    LLVMValueRef chosen = LLVMGetOperand(select, 1), other = LLVMGetOperand(select, 2);
    unsigned bits = bits_of(masks, select);
    if (bits < 8 || bits > 64 || !is_power_of_two(bits) || may_hold_poison(chosen) || may_hold_poison(other))
        return NULL;
    LLVMValueRef lanes = wide(masks, LLVMGetOperand(select, 0), integers(masks, bits, type_length(type)));
    chosen = lowering_cast(&masks->lowering, chosen, LLVMTypeOf(lanes));
    other = lowering_cast(&masks->lowering, other, LLVMTypeOf(lanes));
    LLVMValueRef result = LLVMIsNull(other)         ? LLVMBuildAnd(builder, chosen, lanes, "")
                          : needs_sve(masks, lanes) ? select_in_registers(masks, lanes, chosen, other)
                                                    : blend(masks, lanes, chosen, other);
    return lowering_cast(&masks->lowering, result, type);
}

static bool fits_in_integer(LLVMValueRef mask)
{
    return length_of(mask) <= SIMD_MAX_WIDTH && is_power_of_two(length_of(mask));
}

/* Rewrites a comparison of a mask's bits with none or all. Returns NULL for any other comparison. */
static LLVMValueRef build_test(struct masks *masks, LLVMValueRef comparison, LLVMValueRef mask)
{
    LLVMValueRef bound = LLVMGetOperand(comparison, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    bool for_all = bound == LLVMConstAllOnes(LLVMTypeOf(bound));
    if ((predicate != LLVMIntEQ && predicate != LLVMIntNE) || !(for_all || LLVMIsNull(bound)))
        return NULL;
    LLVMPositionBuilderBefore(masks->lowering.builder, comparison);
    LLVMValueRef found = test_lanes(masks, map_get(&masks->wide, mask), for_all);
    return for_all == (predicate == LLVMIntEQ) ? found : LLVMBuildNot(masks->lowering.builder, found, "");
}

static LLVMValueRef build_bit_cast(struct masks *masks, LLVMValueRef cast)
{
    LLVMValueRef mask = LLVMGetOperand(cast, 0);
    if (!fits_in_integer(mask) || !type_is(LLVMTypeOf(cast), LLVMIntegerTypeKind))
        return NULL;
    FOR_EACH_USE (use, cast) {
        LLVMValueRef user = LLVMGetUser(use),
                     test = LLVMIsAICmpInst(user) ? build_test(masks, user, mask) : NULL;
        if (test)
            LLVMReplaceAllUsesWith(user, test);
    }
    LLVMPositionBuilderBefore(masks->lowering.builder, cast);
    return to_bits(masks, mask, LLVMTypeOf(cast));
}

/* The back end does best with a comparison that stands in the block of its user. */
static bool is_local_comparison(LLVMValueRef mask, LLVMValueRef user)
{
    return LLVMIsACmpInst(mask) && LLVMGetInstructionParent(mask) == LLVMGetInstructionParent(user);
}

/* Returns the replacement of an instruction whose first operand is a mask, or NULL if it has none. */
static LLVMValueRef build_user(struct masks *masks, LLVMValueRef user)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    LLVMValueRef mask = LLVMGetOperand(user, 0);
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMSelect:  return is_local_comparison(mask, user) ? NULL : build_select(masks, user);
    case LLVMSExt:    return wide(masks, mask, LLVMTypeOf(user));
    case LLVMZExt:    return LLVMBuildNeg(builder, wide(masks, mask, LLVMTypeOf(user)), "");
    case LLVMBitCast: return build_bit_cast(masks, user);
    case LLVMExtractElement:
        return narrow(masks, LLVMBuildExtractElement(builder, map_get(&masks->wide, mask),
                                                     LLVMGetOperand(user, 1), ""));
    case LLVMStore:
        if (fits_in_integer(mask))
            LLVMSetOperand(user, 0,
                           to_bits(masks, mask, lowering_integer(&masks->lowering, length_of(mask))));
        return NULL;
    default: return NULL;
    }
}

static void narrow_operands(struct masks *masks, LLVMValueRef user)
{
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i), lanes = map_get(&masks->wide, operand);
        if (lanes && !is_local_comparison(operand, user))
            LLVMSetOperand(user, i, narrow(masks, lanes));
    }
}

/* ---- Instructions that make masks ---- */

static LLVMValueRef build_mask_select(struct masks *masks, LLVMValueRef select, LLVMTypeRef type)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    LLVMValueRef chosen = wide(masks, LLVMGetOperand(select, 1), type),
                 other = wide(masks, LLVMGetOperand(select, 2), type);
    if (!is_mask(condition))
        return LLVMBuildSelect(builder, condition, chosen, other, "");
    LLVMValueRef lanes = wide(masks, condition, type);
    if (LLVMIsNull(other))
        return LLVMBuildAnd(builder, lanes, chosen, "");
    return chosen == LLVMConstAllOnes(type) ? LLVMBuildOr(builder, lanes, other, "")
                                            : blend(masks, lanes, chosen, other);
}

static LLVMValueRef build_mask_shuffle(struct masks *masks, LLVMValueRef shuffle, LLVMTypeRef type)
{
    LLVMValueRef first = LLVMGetOperand(shuffle, 0), second = LLVMGetOperand(shuffle, 1);
    LLVMTypeRef source = LLVMVectorType(type_element(type), length_of(first));
    LLVMValueRef *indices = ARENA_NEW(&masks->lowering.job->arena, LLVMValueRef, type_length(type));
    for (unsigned i = 0; i < type_length(type); i++)
        indices[i] =
            simd_constant(lowering_integer(&masks->lowering, 32), MAX(LLVMGetMaskValue(shuffle, i), 0));
    return LLVMBuildShuffleVector(masks->lowering.builder, wide(masks, first, source),
                                  wide(masks, second, source), LLVMConstVector(indices, type_length(type)),
                                  "");
}

static LLVMValueRef build_mask_load(struct masks *masks, LLVMValueRef load, LLVMTypeRef type)
{
    LLVMValueRef bits =
        LLVMBuildLoad2(masks->lowering.builder, lowering_integer(&masks->lowering, type_length(type)),
                       LLVMGetOperand(load, 0), "");
    LLVMSetAlignment(bits, LLVMGetAlignment(load));
    return from_bits(masks, bits, type);
}

/* Returns the integers of a mask, built from those of its operands, or NULL if there is no way to. */
static LLVMValueRef build_mask(struct masks *masks, LLVMValueRef mask, LLVMTypeRef type)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(mask);
    LLVMValueRef first = LLVMGetOperand(mask, 0);
    switch (opcode) {
    case LLVMPHI:
        ARRAY_PUSH(&masks->lowering.job->arena, masks->phis, mask);
        return LLVMBuildPhi(builder, type, "");
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        first = wide(masks, first, type);
        return LLVMBuildBinOp(builder, opcode, first, wide(masks, LLVMGetOperand(mask, 1), type), "");
    case LLVMFreeze:        return LLVMBuildFreeze(builder, wide(masks, first, type), "");
    case LLVMSelect:        return build_mask_select(masks, mask, type);
    case LLVMShuffleVector: return is_mask(first) ? build_mask_shuffle(masks, mask, type) : NULL;
    case LLVMInsertElement:
        first = wide(masks, first, type);
        return LLVMBuildInsertElement(builder, first,
                                      LLVMBuildSExt(builder, LLVMGetOperand(mask, 1), type_element(type), ""),
                                      LLVMGetOperand(mask, 2), "");
    case LLVMBitCast:
        return fits_in_integer(mask) && type_is(LLVMTypeOf(first), LLVMIntegerTypeKind)
                   ? from_bits(masks, first, type)
                   : NULL;
    case LLVMLoad: return fits_in_integer(mask) ? build_mask_load(masks, mask, type) : NULL;
    default:       return NULL;
    }
}

static void rewrite(struct masks *masks, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = masks->lowering.builder;
    if (!LLVMGetNumOperands(instruction))
        return;
    LLVMPositionBuilderBefore(builder, instruction);
    if (is_mask(instruction)) {
        LLVMTypeRef type = wide_type(masks, instruction);
        LLVMValueRef lanes = build_mask(masks, instruction, type);
        if (!lanes) {
            narrow_operands(masks, instruction);
            LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(instruction));
            lanes = LLVMBuildSExt(builder, instruction, type, "");
        }
        map_put(&masks->wide, instruction, lanes);
        return;
    }
    LLVMValueRef replacement =
        map_get(&masks->wide, LLVMGetOperand(instruction, 0)) ? build_user(masks, instruction) : NULL;
    if (replacement)
        LLVMReplaceAllUsesWith(instruction, replacement);
    else
        narrow_operands(masks, instruction);
}

/* A block that is named twice must give the same value both times. */
static void complete_phi(struct masks *masks, LLVMValueRef phi)
{
    LLVMValueRef lanes = map_get(&masks->wide, phi);
    struct map given = {.arena = &masks->lowering.job->arena};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        LLVMValueRef value = map_get(&given, from);
        if (!value) {
            LLVMPositionBuilderBefore(masks->lowering.builder, LLVMGetBasicBlockTerminator(from));
            value = wide(masks, LLVMGetIncomingValue(phi, i), LLVMTypeOf(lanes));
            map_put(&given, from, value);
        }
        LLVMAddIncoming(lanes, &value, &from, 1);
    }
}

/* The instructions are listed first, so that the new ones are not rewritten too. */
static void rewrite_function(struct masks *masks, LLVMValueRef function)
{
    struct arena *arena = &masks->lowering.job->arena;
    ARRAY(LLVMValueRef) instructions = {0};
    struct cfg cfg;
    cfg_build(&cfg, arena, function);
    for (size_t i = 0; i < cfg.blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, cfg.blocks.items[i]->ir)
            ARRAY_PUSH(arena, instructions, instruction);
    masks->phis.count = 0;
    for (size_t i = 0; i < instructions.count; i++)
        rewrite(masks, instructions.items[i]);
    for (size_t i = 0; i < masks->phis.count; i++)
        complete_phi(masks, masks->phis.items[i]);
}

void aarch64_widen_masks(struct job *job)
{
    struct masks masks = {{job, LLVMCreateBuilderInContext(job->context)}, .wide.arena = &job->arena};
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function))
            rewrite_function(&masks, function);
    LLVMDisposeBuilder(masks.lowering.builder);
}
