/* Proves that a loop is obstruction-free: it ends even if no other work-item runs. Each proof looks at one
 * exit test that every iteration must pass. A loop without a proof gets a yield, which costs only speed. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/waiting/dependence.h"

enum { MAX_DEPTH = 6 };

/* A proof tells whether the loop must end, given that it continues only while `condition` equals `stays`. */
typedef bool proof(const struct region *region, LLVMValueRef condition, bool stays);

static LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : (LLVMOpcode)0;
}

static bool is_boolean(LLVMValueRef value, bool truth)
{
    return LLVMIsAConstantInt(value) && !LLVMIsNull(value) == truth;
}

/* Tries a proof on a condition, and on each operand whose value follows from that of the condition. */
static bool proves(const struct region *region, proof *test, LLVMValueRef condition, bool stays,
                   unsigned depth)
{
    LLVMOpcode opcode = opcode_of(condition);
    if (!opcode || !depth)
        return false;
    if (opcode == LLVMFreeze || (opcode == LLVMXor && is_boolean(LLVMGetOperand(condition, 1), true)))
        return proves(region, test, LLVMGetOperand(condition, 0), stays != (opcode == LLVMXor), depth - 1);
    if (opcode == (stays ? LLVMAnd : LLVMOr))
        return proves(region, test, LLVMGetOperand(condition, 0), stays, depth - 1) ||
               proves(region, test, LLVMGetOperand(condition, 1), stays, depth - 1);
    for (unsigned way = 1; opcode == LLVMSelect && way <= 2; way++)
        if (is_boolean(LLVMGetOperand(condition, way), !stays))
            return proves(region, test, LLVMGetOperand(condition, 0), way == 2, depth - 1) ||
                   proves(region, test, LLVMGetOperand(condition, 3 - way), stays, depth - 1);
    return test(region, condition, stays);
}

static bool some_exit_proves(const struct region *region, proof *test)
{
    for (size_t i = 0; i < region->instructions.count; i++) {
        LLVMValueRef branch = region->instructions.items[i];
        if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || !region_always_runs(region, branch))
            continue;
        for (unsigned way = 0; way < 2; way++)
            if (!cfg_loop_contains(region->loop, cfg_find(region->cfg, LLVMGetSuccessor(branch, way))) &&
                proves(region, test, LLVMGetCondition(branch), way == 1, MAX_DEPTH))
                return true;
    }
    return false;
}

/* Returns the value that a phi of the loop's header gets from the previous iteration, if there is just
 * one. Any other value is returned as it is. */
static LLVMValueRef carried_value(const struct region *region, LLVMValueRef value)
{
    if (!LLVMIsAPHINode(value) || region_block_of(region, value) != region->loop->header)
        return value;
    LLVMValueRef carried = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++) {
        if (!region_block_of(region, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(value, i))))
            continue;
        if (carried && carried != LLVMGetIncomingValue(value, i))
            return value;
        carried = LLVMGetIncomingValue(value, i);
    }
    return carried;
}

/* Tells whether two accesses are at constant offsets from one pointer, and if so stores their distance. */
static bool have_one_base(const struct region *region, LLVMValueRef a, LLVMValueRef b, int64_t *distance)
{
    int64_t first = 0, second = 0;
    bool same = llvm_ext_strip_offsets(region->simd->job->ir, ir_accessed_pointer(a), &first) ==
                llvm_ext_strip_offsets(region->simd->job->ir, ir_accessed_pointer(b), &second);
    *distance = (int64_t)((uint64_t)first - (uint64_t)second);
    return same;
}

/* ---- Compare and swap ---- */

static LLVMValueRef same_bits(LLVMValueRef value)
{
    while (opcode_of(value) == LLVMBitCast || opcode_of(value) == LLVMFreeze)
        value = LLVMGetOperand(value, 0);
    return value;
}

/* Returns the compare-and-swap from whose result `value` extracts that field, or NULL. */
static LLVMValueRef swap_behind(LLVMValueRef value, unsigned field)
{
    return LLVMIsAExtractValueInst(value) && LLVMGetIndices(value)[0] == field
               ? LLVMIsAAtomicCmpXchgInst(LLVMGetOperand(value, 0))
               : NULL;
}

/* Returns the compare-and-swap that must have failed if `condition` equals `value`, or NULL. */
static LLVMValueRef failed_swap(LLVMValueRef condition, bool value)
{
    bool tells_difference = LLVMIsAICmpInst(condition)
                                ? LLVMGetICmpPredicate(condition) == (value ? LLVMIntNE : LLVMIntEQ)
                                : LLVMIsAFCmpInst(condition) &&
                                      LLVMGetFCmpPredicate(condition) == (value ? LLVMRealUNE : LLVMRealOEQ);
    for (unsigned side = 0; tells_difference && side < 2; side++) {
        LLVMValueRef swap = swap_behind(same_bits(LLVMGetOperand(condition, side)), 0);
        if (swap && same_bits(LLVMGetOperand(swap, 1)) == same_bits(LLVMGetOperand(condition, !side)))
            return swap;
    }
    return value ? NULL : swap_behind(condition, 1);
}

static bool only_reads(LLVMValueRef access)
{
    if (!LLVMIsAAtomicRMWInst(access))
        return LLVMIsALoadInst(access) != NULL;
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(access);
    return (operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpOr) &&
           LLVMIsNull(LLVMGetOperand(access, 1));
}

/* A swap that expects exactly the value last read at its address fails only if another work-item has
 * written there since. So the loop ends when it runs alone. */
static bool swap_must_succeed(const struct region *region, LLVMValueRef condition, bool stays)
{
    LLVMValueRef swap = failed_swap(condition, stays);
    if (!swap || !region_block_of(region, swap) || !region_is_invariant(region, ir_accessed_pointer(swap)))
        return false;
    for (size_t i = 0; i < region->instructions.count; i++) {
        LLVMValueRef other = region->instructions.items[i];
        if (other != swap && region_is_update(region, other) && !only_reads(other))
            return false;
    }
    LLVMValueRef expected = same_bits(carried_value(region, same_bits(LLVMGetOperand(swap, 1))));
    if (LLVMIsAExtractValueInst(expected))
        return !LLVMGetIndices(expected)[0] && carried_value(region, LLVMGetOperand(expected, 0)) == swap;
    int64_t distance = 0;
    return region_block_of(region, expected) && only_reads(expected) &&
           have_one_base(region, expected, swap, &distance) && !distance;
}

bool loop_retries_swap(const struct region *region)
{
    return some_exit_proves(region, swap_must_succeed);
}

/* ---- Counters ---- */

/* Returns the sign of a counter's step, or 0 if it is unknown. An invariant step that is not a constant,
 * such as the global size, is assumed to be positive. */
static int sign_of_step(const struct region *region, LLVMValueRef step)
{
    int64_t number = 0;
    if (!simd_is_constant(step, &number))
        return region_is_invariant(region, step) ? 1 : 0;
    if (number == 0)
        return 0;
    return number > 0 ? 1 : -1;
}

/* Returns 1 if an instruction atomically counts a variable up, -1 if down, and otherwise 0. */
static int direction_of_update(const struct region *region, LLVMValueRef update)
{
    if (!LLVMIsAAtomicRMWInst(update))
        return 0;
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(update);
    if (operation != LLVMAtomicRMWBinOpAdd && operation != LLVMAtomicRMWBinOpSub)
        return 0;
    int sign = sign_of_step(region, LLVMGetOperand(update, 1));
    return operation == LLVMAtomicRMWBinOpAdd ? sign : -sign;
}

static bool may_undo(const struct region *region, LLVMValueRef other, LLVMValueRef update)
{
    int64_t distance = 0;
    if (!region_is_update(region, other) ||
        direction_of_update(region, other) == direction_of_update(region, update))
        return false;
    return !ir_accessed_pointer(other) ||
           (have_one_base(region, other, update, &distance) ? !distance : llvm_ext_may_alias(other, update));
}

/* Returns the direction of a ticket, or 0 if `value` is none. A ticket is the result of an atomic count
 * that runs in every iteration at one address, and that nothing in the loop undoes. */
static int direction_of_ticket(const struct region *region, LLVMValueRef value)
{
    LLVMValueRef update = carried_value(region, value);
    int direction = direction_of_update(region, update);
    if (!direction || !region_always_runs(region, update) ||
        !region_is_invariant(region, ir_accessed_pointer(update)))
        return 0;
    for (size_t i = 0; i < region->instructions.count; i++)
        if (may_undo(region, region->instructions.items[i], update))
            return 0;
    return direction;
}

static int direction_of_induction(const struct region *region, LLVMValueRef value)
{
    LLVMValueRef next = carried_value(region, value);
    if (next == value || (opcode_of(next) != LLVMAdd && opcode_of(next) != LLVMSub))
        return 0;
    if (LLVMGetOperand(next, 0) == value)
        return (opcode_of(next) == LLVMAdd ? 1 : -1) * sign_of_step(region, LLVMGetOperand(next, 1));
    return opcode_of(next) == LLVMAdd && LLVMGetOperand(next, 1) == value
               ? sign_of_step(region, LLVMGetOperand(next, 0))
               : 0;
}

typedef int counter_test(const struct region *region, LLVMValueRef value);

/* Returns 1 or -1 if a value rises or falls steadily with a counter that `test` recognises, and otherwise
 * 0. */
static int direction_of(const struct region *region, counter_test *test, LLVMValueRef value, unsigned depth)
{
    if (!depth || !region_block_of(region, value))
        return 0;
    LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMZExt || opcode == LLVMSExt || opcode == LLVMFreeze)
        return direction_of(region, test, LLVMGetOperand(value, 0), depth - 1);
    bool adds = opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(value));
    for (unsigned side = 0; (adds || opcode == LLVMMul || opcode == LLVMShl) && side < 2; side++) {
        LLVMValueRef other = LLVMGetOperand(value, !side);
        if (adds ? region_is_invariant(region, other) : sign_of_step(region, other) > 0)
            return direction_of(region, test, LLVMGetOperand(value, side), depth - 1);
    }
    return test(region, value);
}

/* Tells whether a comparison equals `stays` only until a counter has passed its bound. */
static bool counter_nears_bound(const struct region *region, counter_test *test, LLVMValueRef condition,
                                bool stays)
{
    if (!LLVMIsAICmpInst(condition))
        return false;
    LLVMIntPredicate order = LLVMGetICmpPredicate(condition);
    bool is_less = order == LLVMIntULT || order == LLVMIntULE || order == LLVMIntSLT || order == LLVMIntSLE;
    for (unsigned side = 0; side < 2; side++) {
        int direction = direction_of(region, test, LLVMGetOperand(condition, side), MAX_DEPTH);
        if (order != LLVMIntEQ && order != LLVMIntNE) {
            bool stays_while_below = side == 0 ? is_less == stays : is_less != stays;
            if (direction == (stays_while_below ? 1 : -1))
                return true;
        } else if (direction && test == direction_of_induction && stays == (order == LLVMIntNE) &&
                   region_is_invariant(region, LLVMGetOperand(condition, !side))) {
            return true;
        }
    }
    return false;
}

static bool ticket_nears_bound(const struct region *region, LLVMValueRef condition, bool stays)
{
    return counter_nears_bound(region, direction_of_ticket, condition, stays);
}

static bool induction_nears_bound(const struct region *region, LLVMValueRef condition, bool stays)
{
    return counter_nears_bound(region, direction_of_induction, condition, stays);
}

bool loop_draws_tickets(const struct region *region)
{
    return some_exit_proves(region, ticket_nears_bound);
}

bool loop_is_counted(const struct region *region)
{
    return some_exit_proves(region, induction_nears_bound);
}
