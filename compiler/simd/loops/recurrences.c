/* Keeps the recurrences of a vectorised loop in their order, so that a sum of floats has the same bits as in
 * the scalar loop. Each recurrence becomes a variable, and all that is computed from them moves into one
 * scalarised function. The lanes call it in turn at the end of their iterations, unless they would change
 * nothing.
 *
 *     sum = phi(0, next); if (c) t = sum + f(i); next = phi(t, sum)
 * becomes
 *     if (c) x = f(i); if (c) update(&sum, c, x)        update(p, c, x) { *p = c ? *p + x : *p; }
 *
 * The function has no branches: its phis are selects on the number of the edge that the iteration took.
 * Vectors are passed and kept element by element. */
#include "compiler/simd/loops/loop_plan.h"

struct update {
    struct loop_plan *plan;
    struct simd *simd;
    value_list serial;    /* The serial instructions other than the recurrences, in order. */
    value_list inputs;    /* The other values that they use. */
    value_list arguments; /* The variables of the recurrences, and then the elements of the inputs. */
    struct map edges;     /* Maps a block to a phi of the number of the edge by which it was entered. */
    struct map copies;    /* Maps each serial instruction and input to its value in the function. */
};

static LLVMValueRef build_element(struct simd *simd, LLVMValueRef value, unsigned index)
{
    return type_is(LLVMTypeOf(value), LLVMVectorTypeKind)
               ? LLVMBuildExtractElement(simd->builder, value, simd_i32(simd, index), "")
               : value;
}

static LLVMValueRef with_element(struct simd *simd, LLVMValueRef value, unsigned index, LLVMValueRef element)
{
    return type_is(LLVMTypeOf(value), LLVMVectorTypeKind)
               ? LLVMBuildInsertElement(simd->builder, value, element, simd_i32(simd, index), "")
               : element;
}

static LLVMValueRef load_elements(struct simd *simd, LLVMTypeRef type, const LLVMValueRef *variables)
{
    LLVMValueRef value = LLVMGetPoison(type);
    for (unsigned i = 0; i < type_length(type); i++)
        value =
            with_element(simd, value, i, LLVMBuildLoad2(simd->builder, type_element(type), variables[i], ""));
    return value;
}

static void store_elements(struct simd *simd, LLVMValueRef value, const LLVMValueRef *variables)
{
    for (unsigned i = 0; i < type_length(LLVMTypeOf(value)); i++)
        LLVMBuildStore(simd->builder, build_element(simd, value, i), variables[i]);
}

/* ---- Inputs ---- */

static void add_input(struct update *update, LLVMValueRef value)
{
    if (LLVMIsConstant(value) || map_get(&update->plan->serial, value) || map_get(&update->copies, value))
        return;
    map_put(&update->copies, value, value);
    ARRAY_PUSH(update->simd->arena, update->inputs, value);
}

static LLVMValueRef edge_number(struct update *update, LLVMValueRef phi)
{
    struct simd *simd = update->simd;
    LLVMValueRef number = map_get(&update->edges, LLVMGetInstructionParent(phi));
    if (number)
        return number;
    LLVMPositionBuilderBefore(simd->builder, phi);
    number = LLVMBuildPhi(simd->builder, simd->i32, "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef source = LLVMGetIncomingBlock(phi, i);
        unsigned first = 0;
        while (LLVMGetIncomingBlock(phi, first) != source)
            first++;
        LLVMAddIncoming(number, (LLVMValueRef[]){simd_i32(simd, first)}, &source, 1);
    }
    map_put(&update->edges, LLVMGetInstructionParent(phi), number);
    return number;
}

static void find_inputs(struct update *update)
{
    const struct loop_plan *plan = update->plan;
    for (size_t i = 0; i < plan->blocks.count; i++) {
        FOR_EACH_INSTRUCTION (instruction, plan->blocks.items[i]) {
            if (!map_get(&plan->serial, instruction) || (!i && LLVMIsAPHINode(instruction)))
                continue;
            ARRAY_PUSH(update->simd->arena, update->serial, instruction);
            for (int j = 0; j < LLVMGetNumOperands(instruction); j++)
                add_input(update, LLVMGetOperand(instruction, j));
            if (LLVMIsAPHINode(instruction))
                add_input(update, edge_number(update, instruction));
        }
    }
    for (size_t i = 0; i < plan->recurrences.count; i++)
        add_input(update, loop_next_value(plan, plan->recurrences.items[i]));
}

/* Appends the arguments for an input at the end of `block`. One that the iteration did not compute is poison.
 */
static void pass_input(struct update *update, LLVMValueRef input, LLVMValueRef start, LLVMBasicBlockRef block)
{
    struct simd *simd = update->simd;
    LLVMValueRef variable = NULL;
    if (loop_defines(update->plan, input) &&
        LLVMGetInstructionParent(input) != LLVMGetInstructionParent(start)) {
        LLVMPositionBuilderBefore(simd->builder, start);
        variable = simd_variable(simd, LLVMTypeOf(input));
        LLVMBuildStore(simd->builder, LLVMGetPoison(LLVMTypeOf(input)), variable);
        simd_position_at_end(simd, LLVMGetInstructionParent(input));
        LLVMBuildStore(simd->builder, input, variable);
    }
    LLVMPositionBuilderAtEnd(simd->builder, block);
    LLVMValueRef value = variable ? simd_read(simd, variable) : input;
    for (unsigned i = 0; i < type_length(LLVMTypeOf(value)); i++) {
        LLVMValueRef element = build_element(simd, value, i);
        if (LLVMTypeOf(element) == simd->i1)
            element = LLVMBuildZExt(simd->builder, element, simd->i32, "");
        ARRAY_PUSH(simd->arena, update->arguments, element);
    }
}

/* Builds a test of whether `value` may differ from the recurrence. `tests` holds those built so far. */
static LLVMValueRef may_differ(struct update *update, LLVMValueRef recurrence, LLVMValueRef value,
                               struct map *tests)
{
    struct simd *simd = update->simd;
    const struct loop_plan *plan = update->plan;
    bool joins = LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) != plan->blocks.items[0];
    bool selects = LLVMIsASelectInst(value) && LLVMTypeOf(LLVMGetOperand(value, 0)) == simd->i1 &&
                   !map_get(&plan->serial, LLVMGetOperand(value, 0));
    if (!map_get(&plan->serial, value) || (!joins && !selects))
        return simd_constant(simd->i1, value != recurrence);
    if (map_get(tests, value))
        return map_get(tests, value);

    LLVMValueRef *inputs = ARENA_NEW(simd->arena, LLVMValueRef, LLVMGetNumOperands(value));
    for (int i = selects; i < LLVMGetNumOperands(value); i++)
        inputs[i] = may_differ(update, recurrence, LLVMGetOperand(value, i), tests);
    LLVMPositionBuilderBefore(simd->builder, value);
    LLVMValueRef test =
        selects ? LLVMBuildSelect(simd->builder, LLVMGetOperand(value, 0), inputs[1], inputs[2], "")
                : LLVMBuildPhi(simd->builder, simd->i1, "");
    for (unsigned i = 0; joins && i < LLVMCountIncoming(value); i++)
        LLVMAddIncoming(test, &inputs[i], (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(value, i)}, 1);
    map_put(tests, value, test);
    return test;
}

/* ---- The function ---- */

static LLVMValueRef copy_of(const struct update *update, LLVMValueRef value)
{
    return LLVMIsConstant(value) ? value : map_get(&update->copies, value);
}

static LLVMValueRef receive_input(struct simd *simd, LLVMTypeRef type, const LLVMValueRef *parameters)
{
    LLVMValueRef value = LLVMGetPoison(type);
    for (unsigned i = 0; i < type_length(type); i++)
        value = with_element(simd, value, i,
                             LLVMBuildTruncOrBitCast(simd->builder,
                                                     LLVMBuildFreeze(simd->builder, parameters[i], ""),
                                                     type_element(type), ""));
    return value;
}

static LLVMValueRef copy_instruction(struct update *update, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = update->simd->builder;
    if (!LLVMIsAPHINode(instruction)) {
        LLVMValueRef copy = LLVMInstructionClone(instruction);
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            LLVMSetOperand(copy, i, copy_of(update, LLVMGetOperand(instruction, i)));
        LLVMInsertIntoBuilder(builder, copy);
        return copy;
    }
    LLVMValueRef numbers = edge_number(update, instruction);
    LLVMValueRef result = copy_of(update, LLVMGetIncomingValue(instruction, 0));
    for (unsigned i = 1; i < LLVMCountIncoming(instruction); i++) {
        unsigned edge = 0;
        while (LLVMGetIncomingBlock(numbers, edge) != LLVMGetIncomingBlock(instruction, i))
            edge++;
        LLVMValueRef is_taken =
            LLVMBuildICmp(builder, LLVMIntEQ, copy_of(update, numbers), simd_i32(update->simd, edge), "");
        result = LLVMBuildSelect(builder, is_taken, copy_of(update, LLVMGetIncomingValue(instruction, i)),
                                 result, "");
    }
    return result;
}

/* If the results are all phis of one block, and only one edge into it changes any recurrence, a lane that
 * calls the function came by that edge. Replaces the results by their inputs on it, and returns whether it
 * could. */
static bool follow_changing_edge(const struct loop_plan *plan, LLVMValueRef *results)
{
    LLVMBasicBlockRef source = NULL;
    for (size_t i = 0; i < plan->recurrences.count; i++) {
        LLVMValueRef phi = results[i];
        if (!LLVMIsAPHINode(phi) || !map_get(&plan->serial, phi) ||
            LLVMGetInstructionParent(phi) == plan->blocks.items[0] ||
            LLVMGetInstructionParent(phi) != LLVMGetInstructionParent(results[0]))
            return false;
        for (unsigned j = 0; j < LLVMCountIncoming(phi); j++) {
            if (LLVMGetIncomingValue(phi, j) == plan->recurrences.items[i])
                continue;
            if (source && source != LLVMGetIncomingBlock(phi, j))
                return false;
            source = LLVMGetIncomingBlock(phi, j);
        }
    }
    for (size_t i = 0; source && i < plan->recurrences.count; i++) {
        unsigned edge = 0;
        while (LLVMGetIncomingBlock(results[i], edge) != source)
            edge++;
        results[i] = LLVMGetIncomingValue(results[i], edge);
    }
    return source != NULL;
}

/* Stores the new value of each recurrence in its variables, which are the first of `parameters`. */
static void store_results(const struct update *update, const LLVMValueRef *parameters)
{
    const value_list recurrences = update->plan->recurrences;
    LLVMValueRef *results = ARENA_NEW(update->simd->arena, LLVMValueRef, recurrences.count);
    for (size_t i = 0; i < recurrences.count; i++)
        results[i] = loop_next_value(update->plan, recurrences.items[i]);
    while (follow_changing_edge(update->plan, results))
        continue;
    for (size_t i = 0; i < recurrences.count; i++) {
        store_elements(update->simd, copy_of(update, results[i]), parameters);
        parameters += type_length(LLVMTypeOf(recurrences.items[i]));
    }
}

static LLVMValueRef build_function(struct update *update)
{
    struct simd *simd = update->simd;
    const value_list recurrences = update->plan->recurrences;
    unsigned count = update->arguments.count;
    LLVMTypeRef *types = ARENA_NEW(simd->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(update->arguments.items[i]);
    LLVMValueRef function =
        LLVMAddFunction(simd->job->ir, "weft_recurrences",
                        LLVMFunctionType(LLVMVoidTypeInContext(simd->context), types, count, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    LLVMAddTargetDependentFunctionAttr(function, SCALARISED_ATTRIBUTE, "");
    LLVMPositionBuilderAtEnd(simd->builder, LLVMAppendBasicBlockInContext(simd->context, function, ""));

    LLVMValueRef *parameters = ARENA_NEW(simd->arena, LLVMValueRef, count), *next = parameters;
    LLVMGetParams(function, parameters);
    for (size_t i = 0; i < recurrences.count + update->inputs.count; i++) {
        bool is_input = i >= recurrences.count;
        LLVMValueRef value = is_input ? update->inputs.items[i - recurrences.count] : recurrences.items[i];
        map_put(&update->copies, value,
                (is_input ? receive_input : load_elements)(simd, LLVMTypeOf(value), next));
        next += type_length(LLVMTypeOf(value));
    }
    for (size_t i = 0; i < update->serial.count; i++)
        map_put(&update->copies, update->serial.items[i], copy_instruction(update, update->serial.items[i]));
    store_results(update, parameters);
    LLVMBuildRetVoid(simd->builder);
    simd_run_passes_on(simd, function, "scalarizer,instsimplify,adce");
    return function;
}

/* ---- The loop ---- */

/* Makes the variables of a recurrence, which are set before the loop and give its result after it. */
static void add_variables(struct update *update, LLVMValueRef recurrence)
{
    struct simd *simd = update->simd;
    const struct loop_plan *plan = update->plan;
    LLVMTypeRef type = LLVMTypeOf(recurrence);
    simd_position_at_end(simd, plan->preheader);
    for (unsigned i = 0; i < type_length(type); i++)
        ARRAY_PUSH(simd->arena, update->arguments, simd_variable(simd, type_element(type)));
    const LLVMValueRef *variables = update->arguments.items + update->arguments.count - type_length(type);
    store_elements(simd, loop_first_value(plan, recurrence), variables);
    simd_position_at_end(simd, plan->latch);
    FOR_EACH_PHI (phi, plan->exit)
        if (LLVMGetIncomingValue(phi, 0) == loop_next_value(plan, recurrence))
            LLVMSetOperand(phi, 0, load_elements(simd, type, variables));
}

static void erase_all(value_list instructions)
{
    for (size_t i = 0; i < instructions.count; i++)
        ir_replace(instructions.items[i], LLVMGetPoison(LLVMTypeOf(instructions.items[i])));
}

void loop_serialise_recurrences(struct loop_plan *plan, LLVMValueRef start)
{
    struct simd *simd = plan->simd;
    struct update update = {plan, simd, .edges.arena = simd->arena, .copies.arena = simd->arena};
    LLVMBasicBlockRef end = LLVMGetInsertBlock(simd->builder), calls = simd_new_block(simd, "update"),
                      after = simd_new_block(simd, "");
    find_inputs(&update);
    LLVMValueRef changes = simd_constant(simd->i1, 0);
    for (size_t i = 0; i < plan->recurrences.count; i++) {
        LLVMValueRef recurrence = plan->recurrences.items[i];
        add_variables(&update, recurrence);
        LLVMValueRef differs = may_differ(&update, recurrence, loop_next_value(plan, recurrence),
                                          &(struct map){.arena = simd->arena});
        LLVMPositionBuilderAtEnd(simd->builder, end);
        changes = LLVMBuildOr(simd->builder, differs, changes, "");
    }
    LLVMBuildCondBr(simd->builder, LLVMBuildFreeze(simd->builder, changes, ""), calls, after);
    for (size_t i = 0; i < update.inputs.count; i++)
        pass_input(&update, update.inputs.items[i], start, calls);

    LLVMValueRef function = build_function(&update);
    ARRAY_PUSH(simd->arena, simd->extracted, function);
    LLVMPositionBuilderAtEnd(simd->builder, calls);
    LLVMBuildCall2(simd->builder, LLVMGlobalGetValueType(function), function, update.arguments.items,
                   update.arguments.count, "");
    LLVMBuildBr(simd->builder, after);
    erase_all(update.serial);
    erase_all(plan->recurrences);
    ARRAY_PUSH(simd->arena, plan->blocks, calls);
    ARRAY_PUSH(simd->arena, plan->blocks, after);
    LLVMPositionBuilderAtEnd(simd->builder, after);
}
