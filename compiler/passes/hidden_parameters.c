/* Passes the ids and the fields of the launch header to the functions that read them, as hidden parameters.
 * A function that reads an image's descriptor gets the argument block instead, as its first parameter.
 *
 * Expects the built-ins that call primitives to be inlined, so that dimensions and offsets are constants.
 * Afterwards only the work-item function asks for an id or a header field. A function gets only the values
 * that it or its callees use, and each such parameter has the attribute HIDDEN_PARAMETER_ATTRIBUTE.
 *
 *     define i64 @f() {                                define i64 @f(i64 "weft-hidden" %id) {
 *       %id = call i64 @__weft_global_id(i32 0)   =>     ret i64 %id
 *       ret i64 %id                                                                                        */
#include "compiler/passes/passes.h"

#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

#include <string.h>

/* A value of the launch: the result of a primitive for a constant operand, or for none. The argument block
 * has no primitive. */
struct query {
    LLVMValueRef primitive, operand;
};

static const struct query BLOCK = {NULL, NULL};

/* A function that gets hidden parameters. They precede its own, in the order of `queries`. */
struct receiver {
    LLVMValueRef function;
    ARRAY(struct query) queries;
};

struct passing {
    struct arena *arena;
    LLVMBuilderRef builder;
    LLVMValueRef work_item;
    struct map by_function;
    ARRAY(struct receiver *) receivers;
    ARRAY(LLVMValueRef) replaced; /* the calls of primitives that become parameters */
};

bool is_launch_query(LLVMValueRef primitive)
{
    static const char *const names[] = {"__weft_global_id",    "__weft_local_id", "__weft_group_id",
                                        "__weft_sub_group_id", "__weft_lane",     "__weft_header_u32",
                                        "__weft_header_u64"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (!strcmp(ir_name(primitive), names[index]))
            return true;
    return false;
}

static LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static struct query query_of(LLVMValueRef call)
{
    return (struct query){ir_callee(call), LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, 0) : NULL};
}

/* Returns the number of the parameter for a query, or the number of queries if there is none yet. */
static unsigned position_of(const struct receiver *receiver, struct query query)
{
    unsigned position = 0;
    while (position < receiver->queries.count &&
           (receiver->queries.items[position].primitive != query.primitive ||
            receiver->queries.items[position].operand != query.operand))
        position++;
    return position;
}

/* Notes that a function needs a value, and so do its callers. The front end's limit on nested calls bounds
 * the recursion. */
static void require(struct passing *passing, LLVMValueRef function, struct query query)
{
    if (function == passing->work_item)
        return;
    struct receiver *receiver = map_get(&passing->by_function, function);
    if (!receiver) {
        receiver = ARENA_NEW(passing->arena, struct receiver, 1);
        receiver->function = function;
        map_put(&passing->by_function, function, receiver);
        ARRAY_PUSH(passing->arena, passing->receivers, receiver);
    }
    if (position_of(receiver, query) < receiver->queries.count)
        return;
    ARRAY_PUSH(passing->arena, receiver->queries, query);
    FOR_EACH_USE (use, function)
        if (ir_callee(LLVMGetUser(use)) == function)
            require(passing, function_of(LLVMGetUser(use)), query);
}

static void find_receivers(struct passing *passing, LLVMModuleRef ir)
{
    /* The block is required before any other value, so that it becomes the first parameter. */
    FOR_EACH_FUNCTION (primitive, ir)
        if (ir_name_starts(primitive, "__weft_image_"))
            FOR_EACH_USE (use, primitive)
                require(passing, function_of(LLVMGetUser(use)), BLOCK);

    FOR_EACH_FUNCTION (primitive, ir) {
        if (!is_launch_query(primitive))
            continue;
        FOR_EACH_USE (use, primitive) {
            LLVMValueRef call = LLVMGetUser(use);
            if (function_of(call) == passing->work_item)
                continue;
            if (LLVMGetFirstUse(call)) {
                require(passing, function_of(call), query_of(call));
                ARRAY_PUSH(passing->arena, passing->replaced, call);
            } else {
                LLVMInstructionEraseFromParent(call);
            }
        }
    }
}

static void add_parameters(struct passing *passing, struct receiver *receiver)
{
    unsigned count = receiver->queries.count;
    LLVMTypeRef *types = ARENA_NEW(passing->arena, LLVMTypeRef, count);
    for (unsigned index = 0; index < count; index++) {
        LLVMValueRef primitive = receiver->queries.items[index].primitive;
        types[index] = primitive ? LLVMGetReturnType(LLVMGlobalGetValueType(primitive))
                                 : LLVMTypeOf(LLVMGetParam(passing->work_item, 0));
    }
    map_put(&passing->by_function, receiver->function, NULL);
    receiver->function = llvm_ext_prepend_parameters(receiver->function, types, count);
    map_put(&passing->by_function, receiver->function, receiver);

    LLVMAttributeRef hidden =
        LLVMCreateStringAttribute(LLVMGetValueContext(receiver->function), HIDDEN_PARAMETER_ATTRIBUTE,
                                  strlen(HIDDEN_PARAMETER_ATTRIBUTE), "", 0);
    for (unsigned index = 0; index < count; index++)
        LLVMAddAttributeAtIndex(receiver->function, index + 1, hidden);
}

/* Returns the value of a query just before an instruction. */
static LLVMValueRef value_before(const struct passing *passing, LLVMValueRef instruction, struct query query)
{
    LLVMValueRef function = function_of(instruction);
    if (function != passing->work_item)
        return LLVMGetParam(function, position_of(map_get(&passing->by_function, function), query));
    if (!query.primitive)
        return LLVMGetParam(function, 0);
    LLVMPositionBuilderBefore(passing->builder, instruction);
    return LLVMBuildCall2(passing->builder, LLVMGlobalGetValueType(query.primitive), query.primitive,
                          &query.operand, query.operand ? 1 : 0, "");
}

static void add_arguments(const struct passing *passing, const struct receiver *receiver)
{
    FOR_EACH_USE (use, receiver->function) {
        LLVMValueRef call = LLVMGetUser(use);
        for (unsigned index = 0; ir_callee(call) == receiver->function && index < receiver->queries.count;
             index++)
            LLVMSetOperand(call, index, value_before(passing, call, receiver->queries.items[index]));
    }
}

void pass_hidden_parameters(struct job *job, LLVMValueRef work_item)
{
    struct passing passing = {&job->arena, LLVMCreateBuilderInContext(job->context), work_item,
                              .by_function.arena = &job->arena};
    find_receivers(&passing, job->ir);
    for (size_t index = 0; index < passing.receivers.count; index++)
        add_parameters(&passing, passing.receivers.items[index]);
    for (size_t index = 0; index < passing.receivers.count; index++)
        add_arguments(&passing, passing.receivers.items[index]);
    for (size_t index = 0; index < passing.replaced.count; index++) {
        LLVMValueRef call = passing.replaced.items[index];
        ir_replace(call, value_before(&passing, call, query_of(call)));
    }
    LLVMDisposeBuilder(passing.builder);
}
