/* Finds the loops whose iterations can be lanes. Such a loop is innermost, has a trip count that is known
 * when it starts, and holds only arithmetic, branches, and plain accesses that no other iteration conflicts
 * with. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/analysis/overlap.h"
#include "compiler/simd/loops/loop_plan.h"

#include <stdlib.h>

enum { MAX_ACCESSES = 128, MIN_BODY_COST = 16 };

struct search {
    loop_plans *plans;
    struct simd *simd;
    struct cfg cfg;
    size_t *allowance;
};

/* ---- Control flow and instructions ---- */

static bool find_blocks(struct loop_plan *plan, const struct cfg *cfg, const struct llvm_ext_loop *loop)
{
    const struct cfg_block *header = cfg_find(cfg, loop->blocks[0]);
    cfg_blocks sources = header->edges[CFG_BACKWARD];
    plan->latch = LLVMGetInstructionParent(loop->latch);
    if (sources.count != 2 || !header->loop || header->loop->header != header)
        return false;
    plan->preheader = sources.items[sources.items[0]->ir == plan->latch ? 1 : 0]->ir;
    for (unsigned i = header->index; i <= header->last_dominated; i++) {
        const struct cfg_block *block = cfg->blocks.items[i];
        if (!cfg_loop_contains(header->loop, block))
            continue;
        ARRAY_PUSH(plan->simd->arena, plan->blocks, block->ir);
        map_put(&plan->contains, block->ir, block->ir);
        for (size_t j = 0; j < block->edges[CFG_FORWARD].count; j++) {
            const struct cfg_block *target = block->edges[CFG_FORWARD].items[j];
            bool leaves = !cfg_loop_contains(header->loop, target);
            if (leaves ? block->ir != plan->latch : target->index <= i && target != header)
                return false;
            plan->exit = leaves ? target->ir : plan->exit;
        }
    }
    return plan->exit && LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(plan->preheader)) == 1;
}

/* Collects the loop's instructions. An id is refused, since the lanes would give it another meaning. */
static bool collect_instructions(const struct loop_plan *plan, value_list *instructions)
{
    for (size_t i = 0; i < plan->blocks.count; i++) {
        FOR_EACH_INSTRUCTION (instruction, plan->blocks.items[i]) {
            if (!LLVMIsAPHINode(instruction) && !LLVMIsABranchInst(instruction) &&
                !ir_is_plain_access(instruction) &&
                (!instruction_is_pure(instruction) || primitive_of(instruction)))
                return false;
            ARRAY_PUSH(plan->simd->arena, *instructions, instruction);
        }
    }
    return true;
}

/* ---- Dependences through phis ---- */

/* Tells whether a phi changes by an invariant step, or is shifted by so few bits that a vector of such shifts
 * stays inside its type. */
static bool is_induction(const struct loop_plan *plan, LLVMValueRef phi)
{
    LLVMValueRef next = loop_next_value(plan, phi);
    if (!loop_defines(plan, next) || LLVMGetNumOperands(next) != 2 || LLVMGetOperand(next, 0) != phi ||
        loop_defines(plan, LLVMGetOperand(next, 1)) || type_is(LLVMTypeOf(phi), LLVMVectorTypeKind))
        return false;
    int64_t bits = 0;
    switch (LLVMGetInstructionOpcode(next)) {
    case LLVMAdd:           return true;
    case LLVMGetElementPtr: return LLVMTypeOf(LLVMGetOperand(next, 1)) == plan->simd->i64;
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return simd_is_constant(LLVMGetOperand(next, 1), &bits) && bits == (uint8_t)bits &&
               bits * (plan->width - 1) < LLVMGetIntTypeWidth(LLVMTypeOf(phi));
    default: return false;
    }
}

static bool can_be_serial(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return (LLVMIsAPHINode(instruction) || instruction_is_pure(instruction)) && opcode != LLVMUDiv &&
           opcode != LLVMSDiv && opcode != LLVMURem && opcode != LLVMSRem && opcode != LLVMExtractValue &&
           !type_is_aggregate(LLVMTypeOf(instruction));
}

static bool find_serial_part(struct loop_plan *plan, value_list instructions)
{
    for (size_t i = 0; i < instructions.count; i++) {
        LLVMValueRef instruction = instructions.items[i];
        bool is_serial = false;
        if (LLVMIsAPHINode(instruction) && LLVMGetInstructionParent(instruction) == plan->blocks.items[0]) {
            is_serial = !is_induction(plan, instruction);
            value_list *phis = is_serial ? &plan->recurrences : &plan->inductions;
            ARRAY_PUSH(plan->simd->arena, *phis, instruction);
        } else {
            for (int j = 0; j < LLVMGetNumOperands(instruction); j++)
                is_serial |= map_get(&plan->serial, LLVMGetOperand(instruction, j)) != NULL;
        }
        if (is_serial && !can_be_serial(instruction))
            return false;
        if (is_serial)
            map_put(&plan->serial, instruction, instruction);
    }
    return true;
}

/* Tells whether the code after the loop uses only the final values of recurrences. */
static bool results_are_recurrences(const struct loop_plan *plan)
{
    FOR_EACH_PHI (phi, plan->exit) {
        bool is_known = !loop_defines(plan, LLVMGetIncomingValue(phi, 0));
        for (size_t i = 0; i < plan->recurrences.count; i++)
            is_known |= LLVMGetIncomingValue(phi, 0) == loop_next_value(plan, plan->recurrences.items[i]);
        if (!is_known || LLVMCountIncoming(phi) != 1)
            return false;
    }
    return true;
}

/* ---- Dependences through memory ---- */

static int64_t size_of_access(const struct simd *simd, LLVMValueRef access)
{
    return (int64_t)LLVMStoreSizeOfType(simd->data, access_type(access));
}

/* Two accesses that move by the same step cannot meet in different iterations if they fit into one step. */
static bool stay_in_their_iteration(const struct simd *simd, const struct llvm_ext_loop *loop, LLVMValueRef a,
                                    LLVMValueRef b)
{
    int64_t step = 0, distance = 0;
    return llvm_ext_address_step(loop, ir_accessed_pointer(a), &step) &&
           llvm_ext_address_distance(loop, ir_accessed_pointer(a), ir_accessed_pointer(b), &distance) &&
           MAX(size_of_access(simd, a), distance + size_of_access(simd, b)) - MIN(distance, 0) <= llabs(step);
}

static bool iterations_are_independent(struct simd *simd, const struct llvm_ext_loop *loop,
                                       value_list instructions)
{
    value_list accesses = {0};
    for (size_t i = 0; i < instructions.count; i++)
        if (ir_is_plain_access(instructions.items[i]))
            ARRAY_PUSH(simd->arena, accesses, instructions.items[i]);
    if (accesses.count > MAX_ACCESSES)
        return false;
    for (size_t i = 0; i < accesses.count; i++)
        for (size_t j = 0; LLVMIsAStoreInst(accesses.items[i]) && j < accesses.count; j++)
            if (may_overlap(accesses.items[i], accesses.items[j]) &&
                !stay_in_their_iteration(simd, loop, accesses.items[i], accesses.items[j]))
                return false;
    return true;
}

/* ---- Cost ---- */

/* Estimates what an access costs each lane, and notes the arrays of structs that splitting makes contiguous.
 */
static float lane_cost_of_access(struct loop_plan *plan, const struct llvm_ext_loop *loop,
                                 LLVMValueRef access)
{
    int64_t step = 0, size = size_of_access(plan->simd, access);
    float elements = (float)type_length(access_type(access));
    if (!llvm_ext_address_step(loop, ir_accessed_pointer(access), &step))
        return 2 + elements;
    if (step > size && variable_of(access)) {
        ARRAY_PUSH(plan->simd->arena, plan->struct_arrays, (struct struct_array){variable_of(access), step});
        step = size;
    }
    return llabs(step) > 4 * size ? 2 + elements : elements * (float)llabs(step) / (float)size / 4;
}

/* Tells whether the loop is likely to gain a factor of two. LLVM's loop vectoriser is left the loops that it
 * handles well: those without branches, maths functions and recurrences in floating point. */
static bool is_worth_vectorising(struct loop_plan *plan, const struct llvm_ext_loop *loop,
                                 value_list instructions)
{
    const float serial_overhead = 3, vector_instruction = 1.5F * 32 / (float)plan->simd->machine.vector_bits;
    float scalar = 0, lane = plan->recurrences.count ? serial_overhead : 0;
    bool is_beyond_llvm = plan->blocks.count > 1;
    for (size_t i = 0; i < instructions.count; i++) {
        LLVMValueRef instruction = instructions.items[i];
        LLVMTypeRef type = LLVMTypeOf(instruction);
        float cost = (float)instruction_cost(instruction), elements = (float)type_length(type);
        bool is_serial = map_get(&plan->serial, instruction);
        scalar += LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction) ? 2 : cost;
        lane += ir_is_plain_access(instruction) ? lane_cost_of_access(plan, loop, instruction)
                                                : cost * elements * (is_serial ? 1 : vector_instruction);
        is_beyond_llvm |=
            (is_serial && !type_is(type, LLVMIntegerTypeKind)) ||
            (ir_callee(instruction) && ir_name_starts(ir_callee(instruction), ELEMENTWISE_PREFIX));
    }
    unsigned trips = llvm_ext_trip_count(loop);
    float filled = trips ? (float)trips / (float)round_up(trips, plan->width) : 1;
    return is_beyond_llvm && scalar >= MIN_BODY_COST && scalar * filled >= 2 * lane;
}

static void examine_loop(const struct llvm_ext_loop *loop, void *context)
{
    struct search *search = context;
    struct simd *simd = search->simd;
    struct loop_plan *plan = ARENA_NEW(simd->arena, struct loop_plan, 1);
    *plan = (struct loop_plan){simd, loop_width(simd), .contains.arena = simd->arena,
                               .serial.arena = simd->arena};
    value_list instructions = {0};
    if (!find_blocks(plan, &search->cfg, loop) || !collect_instructions(plan, &instructions) ||
        instructions.count > *search->allowance || !find_serial_part(plan, instructions) ||
        !results_are_recurrences(plan) || !is_worth_vectorising(plan, loop, instructions) ||
        !iterations_are_independent(simd, loop, instructions))
        return;
    plan->repeats = llvm_ext_build_repeat_count(loop);
    if (!plan->repeats)
        return;
    *search->allowance -= instructions.count;
    ARRAY_PUSH(simd->arena, *search->plans, plan);
}

void loop_plans_find(loop_plans *plans, struct simd *simd, LLVMValueRef function, size_t *allowance)
{
    struct search search = {plans, simd, .allowance = allowance};
    cfg_build(&search.cfg, simd->arena, function);
    llvm_ext_visit_loops(function, examine_loop, &search);
}
