/* Inlines the functions that must be inlined, and those that are worth it within a budget that is linear
 * in the kernel's size.
 *
 * A function must be inlined if it names a local variable or reaches a primitive that only the work-item
 * function may call, such as a barrier. So must a built-in that calls any other primitive, whose operands
 * have to become constants. The program's own functions may read ids and the launch header, which
 * pass_hidden_parameters passes to them.
 *
 * A function is worth inlining if it is called once, or is no larger than the budget allows. The attribute
 * noinline prevents that, unless the function uses images, whose formats are known only in the work-item
 * function, or is short and uses atomics, which the proofs about spin loops need to see. Calls are inlined
 * from the top down, so that constant arguments prune each body while it is copied.
 *
 * A function named __weft_fold_* is a large switch on its first argument. It is left alone unless `fold`
 * is set, and is then inlined wherever that argument is constant.
 *
 * Expects the built-ins to be linked. Afterwards the functions that are still called are marked noinline.
 * Recursion and indirect calls are errors.
 *
 *     %id = call i64 @get_global_id(i32 0)      =>      %id = call i64 @__weft_global_id(i32 0) */
#include "compiler/passes/passes.h"

#include "base/map.h"
#include "compiler/executable/executable.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

/* These sizes count instructions. */
enum {
    SMALL_FUNCTION = 32,
    SHORT_ATOMIC_FUNCTION = 1000,
    LARGEST_COPIED_FUNCTION = 32768,
    GROWTH_FACTOR = 4,
    FREE_GROWTH = 10000,
    LARGE_KERNEL = 10000,
    LARGEST_KERNEL = COMPILER_MAX_INSTRUCTIONS,
};

struct node {
    LLVMValueRef function;
    ARRAY(struct node *) callees; /* one for each call */
    size_t visited_callees;
    uint64_t own_size, inlined_size;
    unsigned call_count;
    /* These four also cover the functions that this one calls. */
    bool needs_work_item, calls_primitive, uses_images, uses_atomics;
    bool is_open, is_inlined, is_kept;
};

struct inliner {
    struct job *job;
    bool fold, has_checks, prefers_calls;
    struct map nodes;
    ARRAY(struct node *) order; /* callees first */
    ARRAY(struct node *) kept;
    ARRAY(LLVMValueRef) calls;
};

static bool is_foldable(LLVMValueRef function)
{
    return ir_name_starts(function, "__weft_fold_");
}

static bool is_built_in(LLVMValueRef function)
{
    return !ir_name_starts(function, USER_PREFIX) && !ir_name_starts(function, KERNEL_PREFIX) &&
           !ir_name_starts(function, BLOCK_PREFIX);
}

/* Notes what the call of a declared function means for its caller. The arithmetic primitives can be
 * anywhere. Those that a target's library defines are still declared for other targets, on paths that are
 * dead. */
static void note_declared_callee(struct node *caller, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (!ir_name_starts(callee, "__weft_") || ir_name_starts(callee, "__weft_elementwise_") ||
        ir_name_starts(callee, "__weft_approx_") || ir_name_starts(callee, "__weft_dot4x8_"))
        return;

    bool is_image = ir_name_starts(callee, "__weft_image_");
    bool is_atomic = ir_name_starts(callee, "__weft_atomic_") || ir_name_starts(callee, "__weft_fence");
    bool gets_constants = is_built_in(caller->function) || !LLVMGetNumArgOperands(call) ||
                          LLVMIsAConstantInt(LLVMGetOperand(call, 0));
    caller->calls_primitive = true;
    caller->uses_images |= is_image;
    caller->uses_atomics |= is_atomic;
    caller->needs_work_item |= !gets_constants || !(is_image || is_atomic || is_launch_query(callee));
}

static void inherit_from_callees(struct node *node)
{
    for (size_t index = 0; index < node->callees.count; index++) {
        const struct node *callee = node->callees.items[index];
        node->needs_work_item |= callee->needs_work_item;
        node->calls_primitive |= callee->calls_primitive;
        node->uses_images |= callee->uses_images;
        node->uses_atomics |= callee->uses_atomics;
    }
}

static bool must_be_inlined(const struct node *node)
{
    return node->needs_work_item || (node->calls_primitive && is_built_in(node->function));
}

static bool has_attribute(const struct node *node, const char *name)
{
    return ir_has_attribute(node->function, LLVMAttributeFunctionIndex, name);
}

static struct node *node_of(struct inliner *inliner, LLVMValueRef function)
{
    struct node *node = map_get(&inliner->nodes, function);
    if (!node) {
        node = ARENA_NEW(&inliner->job->arena, struct node, 1);
        node->function = function;
        map_put(&inliner->nodes, function, node);
    }
    return node;
}

static void require_users_of_local_memory(struct inliner *inliner)
{
    FOR_EACH_VARIABLE (global, inliner->job->ir) {
        if (ir_space_of(global) != SPACE_LOCAL)
            continue;
        llvm_ext_expand_constant_users(global);
        FOR_EACH_USE (use, global)
            if (LLVMIsAInstruction(LLVMGetUser(use)))
                node_of(inliner, LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))))
                    ->needs_work_item = true;
    }
}

static bool note_call(struct inliner *inliner, struct node *caller, LLVMValueRef call)
{
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return true;

    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMGlobalGetValueType(callee) != LLVMGetCalledFunctionType(call)) {
        bytes_print(inliner->job->log,
                    "error: kernel '%s' calls a function through a pointer, or as another type than it has\n",
                    inliner->job->kernel->name);
        return false;
    }
    if (LLVMIsDeclaration(callee)) {
        note_declared_callee(caller, call);
        return true;
    }
    struct node *node = node_of(inliner, callee);
    node->call_count++;
    ARRAY_PUSH(&inliner->job->arena, caller->callees, node);
    return true;
}

static bool open_node(struct inliner *inliner, struct node *node)
{
    node->is_open = true;
    FOR_EACH_BLOCK (block, node->function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            node->own_size++;
            if (LLVMIsACallInst(instruction) && !note_call(inliner, node, instruction))
                return false;
        }
    }
    return true;
}

/* Lists the functions that `root` reaches, callees first, by a depth-first search. A node is open while it
 * is on the path. */
static bool order_functions(struct inliner *inliner, struct node *root)
{
    struct arena *arena = &inliner->job->arena;
    ARRAY(struct node *) path = {0};
    ARRAY_PUSH(arena, path, root);
    if (!open_node(inliner, root))
        return false;

    while (path.count) {
        struct node *node = path.items[path.count - 1];
        if (node->visited_callees == node->callees.count) {
            inherit_from_callees(node);
            node->is_open = false;
            ARRAY_PUSH(arena, inliner->order, node);
            path.count--;
            continue;
        }
        struct node *callee = node->callees.items[node->visited_callees++];
        if (callee->is_open) {
            bytes_print(inliner->job->log, "error: function '%s' is recursive\n", ir_name(callee->function));
            return false;
        }
        if (callee->own_size)
            continue;
        ARRAY_PUSH(arena, path, callee);
        if (!open_node(inliner, callee))
            return false;
    }
    return true;
}

/* Whether a function must be inlined for WEFT_CHECK, which instruments only the work-item function. */
static bool needs_checks(const struct node *node)
{
    bool takes_pointer = false;
    for (LLVMValueRef parameter = LLVMGetFirstParam(node->function); parameter;
         parameter = LLVMGetNextParam(parameter))
        takes_pointer |= LLVMGetTypeKind(LLVMTypeOf(parameter)) == LLVMPointerTypeKind;
    return ir_name_starts(node->function, USER_PREFIX) || ir_name_starts(node->function, KERNEL_PREFIX) ||
           node->calls_primitive || (takes_pointer && !has_attribute(node, "noinline"));
}

static bool is_worth_inlining(const struct inliner *inliner, const struct node *node, uint64_t size_limit)
{
    const struct module_options *options = &inliner->job->module->options;
    if (is_foldable(node->function))
        return false;
    if (inliner->has_checks && needs_checks(node))
        return true;
    if (has_attribute(node, "alwaysinline") && node->inlined_size <= LARGEST_COPIED_FUNCTION &&
        (!inliner->prefers_calls || is_built_in(node->function)))
        return true;
    bool stays_a_call = options->debug || options->disable_optimization || has_attribute(node, "noinline");
    bool gains_much =
        node->uses_images || (node->uses_atomics && node->inlined_size <= SHORT_ATOMIC_FUNCTION);
    if (stays_a_call && !gains_much)
        return false;
    return node->call_count == 1 || node->inlined_size <= size_limit;
}

/* Decides for every function whether it is inlined, and returns the total size of the code that would
 * remain. */
static uint64_t plan(struct inliner *inliner, uint64_t size_limit)
{
    uint64_t total = 0;
    for (size_t position = 0; position < inliner->order.count; position++) {
        struct node *node = inliner->order.items[position];
        node->inlined_size = node->own_size;
        for (size_t index = 0; index < node->callees.count; index++)
            if (node->callees.items[index]->is_inlined)
                node->inlined_size += node->callees.items[index]->inlined_size;
        node->inlined_size = MIN(node->inlined_size, LARGEST_KERNEL + 1);
        node->is_inlined =
            node->call_count && (must_be_inlined(node) || is_worth_inlining(inliner, node, size_limit));
        if (!node->is_inlined)
            total += node->inlined_size;
    }
    return total;
}

/* Whether the kernel is large and has a quarter of its code in functions that are marked noinline. Its author
 * has then chosen a short compilation, so it may grow by only a fraction, and alwaysinline counts against
 * that. */
static bool prefers_calls(const struct inliner *inliner)
{
    uint64_t marked = 0, unmarked = 0;
    for (size_t position = 0; position < inliner->order.count; position++) {
        const struct node *node = inliner->order.items[position];
        if (!is_built_in(node->function))
            *(has_attribute(node, "noinline") ? &marked : &unmarked) += node->own_size;
    }
    return marked > MAX(unmarked / 3, LARGE_KERNEL);
}

static bool plan_within_budget(struct inliner *inliner)
{
    inliner->prefers_calls = prefers_calls(inliner);
    uint64_t least = plan(inliner, SMALL_FUNCTION);
    if (least > LARGEST_KERNEL) {
        bytes_print(inliner->job->log,
                    "error: kernel '%s' has more than %d instructions once it is inlined\n",
                    inliner->job->kernel->name, LARGEST_KERNEL);
        return false;
    }
    uint64_t size_limit = LARGEST_COPIED_FUNCTION;
    uint64_t budget = inliner->prefers_calls ? least + least / 8 : GROWTH_FACTOR * least + FREE_GROWTH;
    while (plan(inliner, size_limit) > budget)
        size_limit /= 2;
    return true;
}

static void keep(struct inliner *inliner, struct node *node)
{
    if (!node->is_kept)
        ARRAY_PUSH(&inliner->job->arena, inliner->kept, node);
    node->is_kept = true;
}

static void queue_call(LLVMValueRef call, void *context)
{
    struct inliner *inliner = context;
    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee))
        return;

    struct node *node = node_of(inliner, callee);
    if (node->is_inlined ||
        (inliner->fold && is_foldable(callee) && LLVMIsAConstantInt(LLVMGetOperand(call, 0)))) {
        ARRAY_PUSH(&inliner->job->arena, inliner->calls, call);
    } else if (inliner->fold || !is_foldable(callee)) {
        ir_remove_attribute(callee, LLVMAttributeFunctionIndex, "alwaysinline");
        ir_add_attribute(callee, LLVMAttributeFunctionIndex, "noinline", 0);
        keep(inliner, node);
    }
}

static bool inline_into(struct inliner *inliner, LLVMValueRef function)
{
    inliner->calls.count = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            queue_call(instruction, inliner);

    for (size_t index = 0; index < inliner->calls.count; index++) {
        const char *failure = llvm_ext_inline(inliner->calls.items[index], queue_call, inliner);
        if (failure) {
            bytes_print(inliner->job->log, "error: cannot inline '%s': %s\n",
                        ir_name(ir_callee(inliner->calls.items[index])), failure);
            return false;
        }
    }
    return true;
}

bool pass_inline(struct job *job, LLVMValueRef work_item, bool fold)
{
    struct inliner inliner = {.job = job,
                              .fold = fold,
                              .has_checks = compiler_check_level() != CHECK_NOTHING,
                              .nodes = {.arena = &job->arena}};
    struct node *root = node_of(&inliner, work_item);
    require_users_of_local_memory(&inliner);
    if (!order_functions(&inliner, root) || !plan_within_budget(&inliner))
        return false;

    keep(&inliner, root);
    for (size_t index = 0; index < inliner.kept.count; index++)
        if (!inline_into(&inliner, inliner.kept.items[index]->function))
            return false;
    return true;
}
