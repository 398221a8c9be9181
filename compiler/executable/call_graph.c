/* Builds the graph of which function or variable refers to which, refuses what the target cannot run, and
 * sums up the properties of the code that each kernel reaches. */
#include "compiler/executable/call_graph.h"

#include "base/assert.h"
#include "compiler/builtins/library.h"
#include "compiler/executable/executable.h"
#include "compiler/executable/optional_types.h"
#include "compiler/executable/unusual.h"
#include "compiler/ir/ir.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

/* What a function does by itself. A kernel has the properties of every function that it reaches, and struct
 * kernel_description explains them. */
enum property {
    OBSERVES_GROUPS = 1,
    USES_SUB_GROUPS = 2,
    USES_PRINTF = 4,
    HAS_ASSEMBLY = 8,
    FOLLOWS_POINTERS = 16,
    ENQUEUES = 32,
    IS_UNUSUAL = 64,
    ASSUMES_SUB_GROUP_SIZE = 128,
    USES_MATRICES = 256,
};

/* High estimates of the number of instructions that a call of a built-in function becomes. */
enum { PLAIN_BUILT_IN_SIZE = 16, WORK_ITEM_BUILT_IN_SIZE = 400 };

struct edge {
    struct call_graph_node *to;
    bool is_call;
};

struct call_graph_node {
    LLVMValueRef value;
    ARRAY(struct edge) edges;
    unsigned properties;
    uint64_t private_size, instruction_count;
    uint64_t inlined_size; /* Estimated instructions, with the callees that must be inlined. */
    unsigned walk;         /* The last traversal that visited this node. */
    bool is_on_stack, must_be_inlined;
};

static struct call_graph_node *node_of(struct call_graph *call_graph, LLVMValueRef value)
{
    struct call_graph_node *node = map_get(&call_graph->nodes, value);
    if (!node) {
        node = ARENA_NEW(&call_graph->thread->arena, struct call_graph_node, 1);
        node->value = value;
        map_put(&call_graph->nodes, value, node);
    }
    return node;
}

/* Returns the name of a function or variable as the program's author wrote it. */
static const char *source_name(struct call_graph *call_graph, LLVMValueRef value)
{
    const char *name = ir_name(value);
    if (ir_name_starts(value, USER_PREFIX))
        name += strlen(USER_PREFIX);
    else if (ir_name_starts(value, KERNEL_PREFIX))
        name += strlen(KERNEL_PREFIX);
    char *plain = strncmp(name, "_Z", 2) ? NULL : __cxa_demangle(name, NULL, NULL, NULL);
    name = arena_print(&call_graph->thread->arena, "%s", plain ? plain : name);
    free(plain);
    return name;
}

static void refuse(struct call_graph *call_graph, const char *before, LLVMValueRef value, const char *after)
{
    bytes_print(call_graph->thread->log, "error: %s '%s' %s\n", before, source_name(call_graph, value),
                after);
    call_graph->failed = true;
}

static void add_references(struct call_graph *call_graph, struct call_graph_node *from, LLVMValueRef value)
{
    if (LLVMIsAGlobalValue(value))
        ARRAY_PUSH(&call_graph->thread->arena, from->edges, (struct edge){node_of(call_graph, value), false});
    else if (LLVMIsAConstant(value))
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            add_references(call_graph, from, LLVMGetOperand(value, i));
}

static void scan_assembly(struct call_graph *call_graph, struct call_graph_node *node, LLVMValueRef call)
{
    size_t length = 0;
    LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    /* An empty statement with no operand is only a barrier to the compiler. */
    if (!length && !LLVMGetNumArgOperands(call) && LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
        return;
    if (!call_graph->target->isa->accepts_inline_assembly && !(node->properties & HAS_ASSEMBLY))
        refuse(call_graph, "function", node->value, "has inline assembly, which this device does not accept");
    node->properties |= HAS_ASSEMBLY | OBSERVES_GROUPS | FOLLOWS_POINTERS;
}

static void scan_call(struct call_graph *call_graph, struct call_graph_node *node, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        scan_assembly(call_graph, node, call);
    else if (!callee)
        refuse(call_graph, "function", node->value, "calls through a pointer, which OpenCL does not allow");
    else if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        refuse(call_graph, "function", callee, "is called with other types than it is defined with");
    else
        ARRAY_PUSH(&call_graph->thread->arena, node->edges, (struct edge){node_of(call_graph, callee), true});
}

static bool is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

/* Whether a private pointer variable may be changed by anything other than the store of a pointer. */
static bool is_type_punned(LLVMValueRef variable)
{
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use),
                     stored = LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : NULL;
        bool is_assignment = stored && stored != variable && is_pointer(LLVMTypeOf(stored));
        bool is_marker = ir_is_lifetime_marker(user);
        if (!is_assignment && !is_marker && !LLVMIsALoadInst(user))
            return true;
    }
    return false;
}

/* Whether an instruction may yield a pointer that derives from neither an argument nor a variable. The IR is
 * not optimised yet, so a load of a private pointer variable does not count, unless that variable may be
 * type-punned. */
static bool may_make_pointer(LLVMValueRef instruction)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMIntToPtr:       return true;
    case LLVMExtractValue:
    case LLVMExtractElement:
    case LLVMAtomicRMW:      return kind == LLVMPointerTypeKind;
    case LLVMAlloca:         return is_pointer(LLVMGetAllocatedType(instruction)) && is_type_punned(instruction);
    case LLVMLoad:           break;
    default:                 return false;
    }
    LLVMValueRef address = LLVMGetOperand(instruction, 0);
    return kind == LLVMPointerTypeKind &&
           !(LLVMIsAAllocaInst(address) && is_pointer(LLVMGetAllocatedType(address)));
}

static void scan_variable(struct call_graph *call_graph, struct call_graph_node *node, LLVMValueRef variable)
{
    if (!LLVMIsAConstantInt(LLVMGetOperand(variable, 0)))
        refuse(call_graph, "function", node->value,
               "has an array of variable length, which OpenCL does not allow");
    node->private_size +=
        MIN(LLVMABISizeOfType(LLVMGetModuleDataLayout(call_graph->ir), LLVMGetAllocatedType(variable)),
            UINT32_MAX);
}

static void scan_function(struct call_graph *call_graph, struct call_graph_node *node)
{
    const char *missing = optional_types_missing_extension(call_graph->target, node->value);
    if (missing)
        refuse(
            call_graph, "function", node->value,
            arena_print(&call_graph->thread->arena, "needs %s, which this device does not support", missing));

    FOR_EACH_BLOCK (block, node->value) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            int count = LLVMGetNumOperands(instruction);
            node->instruction_count++;
            if (LLVMIsAAllocaInst(instruction))
                scan_variable(call_graph, node, instruction);
            if (is_unusual(instruction))
                node->properties |= IS_UNUSUAL;
            if (may_make_pointer(instruction))
                node->properties |= FOLLOWS_POINTERS;
            if (LLVMIsACallInst(instruction)) {
                scan_call(call_graph, node, instruction);
                count--;
            } else if (LLVMIsACallBrInst(instruction) || LLVMIsAIndirectBrInst(instruction)) {
                refuse(call_graph, "function", node->value,
                       "jumps to a computed label, which OpenCL does not allow");
            }
            for (int i = 0; i < count; i++)
                add_references(call_graph, node, LLVMGetOperand(instruction, i));
        }
    }
}

/* Derives the properties of a built-in function from its name. In doubt, the function observes groups. */
static unsigned built_in_properties(LLVMValueRef function)
{
    const char *name = ir_name(function);
    if (strstr(name, "printf") || !strcmp(name, "__devicelib_assert_fail"))
        return USES_PRINTF;
    if (strstr(name, "intel_sub_group_"))
        return OBSERVES_GROUPS | USES_SUB_GROUPS | ASSUMES_SUB_GROUP_SIZE;
    if (strstr(name, "coop_mat_"))
        return OBSERVES_GROUPS | USES_SUB_GROUPS | USES_MATRICES;
    /* Work-group functions are built on sub-groups. */
    bool is_collective = strstr(name, "work_group_") && !strstr(name, "barrier") && !strstr(name, "async_");
    if (is_collective || strstr(name, "sub_group") || ir_name_starts(function, "__weft_"))
        return OBSERVES_GROUPS | USES_SUB_GROUPS;
    if (strstr(name, "group") || strstr(name, "_local_") || strstr(name, "barrier") ||
        ir_name_starts(function, PORTABLE_TRIPLE_INTRINSIC_PREFIX))
        return OBSERVES_GROUPS;
    return 0;
}

static bool is_enqueue_function(const struct compiler_target *target, const char *name)
{
    for (const struct host_function *function = target->enqueue_functions; function && function->name;
         function++)
        if (!strcmp(function->name, name))
            return true;
    return false;
}

/* Whether a function is an intrinsic of the portable IR's triple that the target has no code for. */
static bool is_foreign_intrinsic(const struct compiler_target *target, LLVMValueRef function)
{
    const char *accepted = target->isa->intrinsic_prefix;
    return ir_name_starts(function, PORTABLE_TRIPLE_INTRINSIC_PREFIX) &&
           !(accepted && ir_name_starts(function, accepted));
}

static void scan_declaration(struct call_graph *call_graph, struct call_graph_node *node)
{
    LLVMValueRef function = node->value;
    const char *name = ir_name(function);
    node->properties = built_in_properties(function);
    if (is_enqueue_function(call_graph->target, name))
        node->properties = ENQUEUES;
    else if (ir_name_starts(function, "__enqueue_"))
        refuse(call_graph, "function", function, "enqueues a kernel, which this device cannot");
    else if (is_foreign_intrinsic(call_graph->target, function))
        refuse(call_graph, "function", function, "does not exist on this device");
    else if (!LLVMGetIntrinsicID(function) && !library_defines(name) &&
             !ir_name_starts(function, "__weft_") && strcmp(name, "printf") != 0 &&
             strcmp(name, GLOBALS_FUNCTION_NAME) != 0)
        refuse(call_graph, "function", function, "is called but never defined");
}

static bool name_has_any(const struct call_graph_node *node, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(ir_name(node->value), *parts))
            return true;
    return false;
}

/* Whether a built-in function may be large, because it depends on the work-item or the launch. This is judged
 * by its name. */
static bool uses_launch(const struct call_graph_node *node)
{
    static const char *const parts[] = {"get_", "atom", "fence", "image", "pipe", "clock", NULL};
    return name_has_any(node, parts) || node->properties;
}

/* Whether the callers of a built-in function may have to be inlined. This is judged by its name. */
static bool needs_work_item(const struct call_graph_node *node)
{
    static const char *const parts[] = {"barrier",   "sub_group", "work_group", "wait_group", "clock",
                                        "get_fence", "__to_",     "__weft_",    "coop_mat_",  NULL};
    return name_has_any(node, parts);
}

static bool is_copied_into_callers(const struct call_graph_node *node)
{
    if (LLVMIsDeclaration(node->value))
        return !LLVMGetIntrinsicID(node->value);
    return node->must_be_inlined || ir_has_attribute(node->value, LLVMAttributeFunctionIndex, "alwaysinline");
}

/* Estimates the size of a function after pass_inline, erring towards too large. Its callees must have been
 * estimated already. */
static void estimate_inlining(const struct call_graph *call_graph, struct call_graph_node *node)
{
    if (LLVMIsDeclaration(node->value)) {
        node->must_be_inlined = needs_work_item(node);
        node->inlined_size = uses_launch(node) ? WORK_ITEM_BUILT_IN_SIZE : PLAIN_BUILT_IN_SIZE;
        return;
    }
    node->must_be_inlined = compiler_check_level() != CHECK_NOTHING;
    node->inlined_size = node->instruction_count;
    for (size_t i = 0; i < node->edges.count; i++) {
        const struct call_graph_node *to = node->edges.items[i].to;
        bool is_call = node->edges.items[i].is_call;
        node->must_be_inlined |= is_call ? to->must_be_inlined : ir_space_of(to->value) == SPACE_LOCAL;
        if (is_call && (call_graph->target->isa->has_no_calls || is_copied_into_callers(to)))
            node->inlined_size += to->inlined_size;
    }
    node->inlined_size = MIN(node->inlined_size, COMPILER_MAX_INSTRUCTIONS);
}

/* Walks the calls depth first, refuses recursion, and estimates each function after its callees. The walk is
 * as deep as the program's calls, which the limit on the source's size bounds. */
static void walk_calls(struct call_graph *call_graph, struct call_graph_node *node)
{
    if (node->is_on_stack && !call_graph->failed)
        refuse(call_graph, "function", node->value, "is recursive, which OpenCL does not allow");
    if (node->walk == call_graph->walk)
        return;
    node->walk = call_graph->walk;
    node->is_on_stack = true;
    for (size_t i = 0; i < node->edges.count; i++)
        if (node->edges.items[i].is_call)
            walk_calls(call_graph, node->edges.items[i].to);
    estimate_inlining(call_graph, node);
    node->is_on_stack = false;
}

bool call_graph_analyze(struct compile_thread *thread, const struct compiler_target *target, LLVMModuleRef ir,
                        struct call_graph *call_graph)
{
    *call_graph = (struct call_graph){thread,    target,
                                      ir,        .nodes.arena = &thread->arena,
                                      .walk = 1, .written_pointers.verdicts.arena = &thread->arena};
    size_t assembly_size = 0;
    LLVMGetModuleInlineAsm(ir, &assembly_size);
    if (assembly_size && !target->isa->accepts_inline_assembly) {
        bytes_print(thread->log,
                    "error: the program has inline assembly, which this device does not accept\n");
        call_graph->failed = true;
    }
    FOR_EACH_VARIABLE (variable, ir) {
        if (LLVMIsDeclaration(variable))
            refuse(call_graph, "variable", variable, "is used but never defined");
        else
            add_references(call_graph, node_of(call_graph, variable), LLVMGetInitializer(variable));
    }
    FOR_EACH_FUNCTION (function, ir) {
        if (LLVMIsDeclaration(function))
            scan_declaration(call_graph, node_of(call_graph, function));
        else
            scan_function(call_graph, node_of(call_graph, function));
    }
    FOR_EACH_FUNCTION (function, ir)
        walk_calls(call_graph, node_of(call_graph, function));
    return !call_graph->failed;
}

/* Adds the sizes of everything that `node` reaches to `kernel`, and returns the union of their properties.
 * Each node counts once in a traversal. */
static unsigned accumulate(struct call_graph *call_graph, struct call_graph_node *node,
                           struct kernel_description *kernel)
{
    if (node->walk == call_graph->walk)
        return 0;
    node->walk = call_graph->walk;
    unsigned properties = node->properties | (is_unusual(node->value) ? IS_UNUSUAL : 0);
    kernel->private_size += node->private_size;
    kernel->instruction_count += node->instruction_count;
    LLVMValueRef value = node->value;
    if (ir_space_of(value) == SPACE_LOCAL) {
        kernel->static_local_size =
            round_up(kernel->static_local_size, MAX(LLVMGetAlignment(value), 1)) +
            LLVMABISizeOfType(LLVMGetModuleDataLayout(call_graph->ir), LLVMGlobalGetValueType(value));
        properties |= OBSERVES_GROUPS;
    }
    for (size_t i = 0; i < node->edges.count; i++)
        properties |= accumulate(call_graph, node->edges.items[i].to, kernel);
    return properties;
}

/* Kernels that were written for cl_intel_subgroups often assume sub-groups of 8 without requiring them, and
 * that a read outside a buffer does no harm. A kernel in OpenCL C that calls the extension's functions gets
 * the former, and on a CPU the latter. An enqueued block does not, because the queries about blocks answer
 * with the target's size. */
static void grant_assumptions(const struct compiler_target *target, LLVMValueRef function,
                              struct kernel_description *kernel)
{
    enum { ASSUMED_SIZE = 8 };
    if (!ir_name_starts(function, KERNEL_PREFIX) ||
        ir_function_metadata(function, PORTABLE_ANY_SUB_GROUP_SIZE))
        return;
    if (!kernel->sub_group_size)
        kernel->sub_group_size = ASSUMED_SIZE;
    kernel->bounds_reads = target->isa->binary_id == TARGET_BINARY_ID_CPU;
}

static bool use_matrix_sub_groups(struct call_graph *call_graph, struct kernel_description *kernel)
{
    if (kernel->requires_sub_group_size && kernel->sub_group_size != COMPILER_MATRIX_SUB_GROUP_SIZE) {
        bytes_print(call_graph->thread->log,
                    "error: kernel '%s' requires sub-groups of %u, but uses cooperative matrices, which need "
                    "sub-groups of %d\n",
                    kernel->name, kernel->sub_group_size, COMPILER_MATRIX_SUB_GROUP_SIZE);
        return false;
    }
    kernel->sub_group_size = COMPILER_MATRIX_SUB_GROUP_SIZE;
    return true;
}

bool call_graph_describe(struct call_graph *call_graph, LLVMValueRef function,
                         struct kernel_description *kernel)
{
    WEFT_ASSERT(!call_graph->failed);
    call_graph->walk++;
    unsigned properties = accumulate(call_graph, node_of(call_graph, function), kernel);
    kernel->observes_groups |= (properties & OBSERVES_GROUPS) != 0;
    kernel->uses_sub_groups = properties & USES_SUB_GROUPS;
    if (properties & USES_MATRICES && !use_matrix_sub_groups(call_graph, kernel))
        return false;
    if (properties & ASSUMES_SUB_GROUP_SIZE)
        grant_assumptions(call_graph->target, function, kernel);
    kernel->uses_printf = properties & USES_PRINTF;
    kernel->enqueues = properties & ENQUEUES;
    kernel->follows_pointers = properties & FOLLOWS_POINTERS;
    kernel->has_assembly = properties & HAS_ASSEMBLY;
    kernel->needs_trial =
        (properties & IS_UNUSUAL) ||
        node_of(call_graph, function)->inlined_size + kernel->instruction_count >= COMPILER_MAX_INSTRUCTIONS;
    if (kernel->private_size > COMPILER_MAX_PRIVATE_SIZE)
        bytes_print(call_graph->thread->log,
                    "error: the private variables of kernel '%s' take more than the limit of %d MiB\n",
                    kernel->name, COMPILER_MAX_PRIVATE_SIZE >> 20);
    return kernel->private_size <= COMPILER_MAX_PRIVATE_SIZE;
}
