/* The graph of which function names which function or variable, and the checks on it. */
#include "compiler/executable/reach.h"

#include "compiler/builtins/library.h"
#include "compiler/executable/executable.h"
#include "compiler/executable/unusual.h"
#include "compiler/ir.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

enum trait {
    OBSERVES_GROUPS = 1,
    USES_SUB_GROUPS = 2,
    USES_PRINTF = 4,
    HAS_ASSEMBLY = 8,
    FOLLOWS_POINTERS = 16,
    ENQUEUES = 32,
    IS_UNUSUAL = 64,
};

/* Generous guesses at the instructions that a call of a built-in becomes. */
enum { PLAIN_BUILT_IN_SIZE = 16, WORK_ITEM_BUILT_IN_SIZE = 400 };

struct edge {
    struct reach_node *to;
    bool is_call;
};

struct reach_node {
    LLVMValueRef value;
    ARRAY(struct edge) edges;
    unsigned traits;
    uint64_t private_size, instruction_count;
    uint64_t inlined_size; /* an estimate, with the callees that must be inlined */
    unsigned walk;         /* the last that came here */
    bool is_running, must_be_inlined;
};

static struct reach_node *node_of(struct reach *reach, LLVMValueRef value)
{
    struct reach_node *node = map_get(&reach->nodes, value);
    if (!node) {
        node = ARENA_NEW(&reach->task->arena, struct reach_node, 1);
        node->value = value;
        map_put(&reach->nodes, value, node);
    }
    return node;
}

/* The name as the program's author wrote it. */
static const char *source_name(struct reach *reach, LLVMValueRef value)
{
    const char *name = ir_name(value);
    if (ir_name_starts(value, USER_PREFIX))
        name += strlen(USER_PREFIX);
    else if (ir_name_starts(value, KERNEL_PREFIX))
        name += strlen(KERNEL_PREFIX);
    char *plain = strncmp(name, "_Z", 2) ? NULL : __cxa_demangle(name, NULL, NULL, NULL);
    name = arena_print(&reach->task->arena, "%s", plain ? plain : name);
    free(plain);
    return name;
}

static void refuse(struct reach *reach, const char *before, LLVMValueRef value, const char *after)
{
    bytes_print(reach->task->log, "error: %s '%s' %s\n", before, source_name(reach, value), after);
    reach->failed = true;
}

static void add_references(struct reach *reach, struct reach_node *from, LLVMValueRef value)
{
    if (LLVMIsAGlobalValue(value))
        ARRAY_PUSH(&reach->task->arena, from->edges, (struct edge){node_of(reach, value), false});
    else if (LLVMIsAConstant(value))
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            add_references(reach, from, LLVMGetOperand(value, i));
}

static void scan_assembly(struct reach *reach, struct reach_node *node, LLVMValueRef call)
{
    size_t length = 0;
    LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    /* An empty statement with no operand is only a barrier to the compiler. */
    if (!length && !LLVMGetNumArgOperands(call) && LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
        return;
    if (reach->target->kind != TARGET_NVPTX && !(node->traits & HAS_ASSEMBLY))
        refuse(reach, "function", node->value, "has inline assembly, which only NVIDIA GPUs accept");
    node->traits |= HAS_ASSEMBLY | OBSERVES_GROUPS | FOLLOWS_POINTERS;
}

static void scan_call(struct reach *reach, struct reach_node *node, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        scan_assembly(reach, node, call);
    else if (!callee)
        refuse(reach, "function", node->value, "calls through a pointer, which OpenCL does not allow");
    else if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        refuse(reach, "function", callee, "is called with other types than it is defined with");
    else
        ARRAY_PUSH(&reach->task->arena, node->edges, (struct edge){node_of(reach, callee), true});
}

static bool is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

/* Whether anything but the assignment of a pointer can change the variable. */
static bool is_punned(LLVMValueRef variable)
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

static bool may_make_pointer(LLVMValueRef instruction)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMIntToPtr:       return true;
    case LLVMExtractValue:
    case LLVMExtractElement:
    case LLVMAtomicRMW:      return kind == LLVMPointerTypeKind;
    case LLVMAlloca:         return is_pointer(LLVMGetAllocatedType(instruction)) && is_punned(instruction);
    case LLVMLoad:           break;
    default:                 return false;
    }
    LLVMValueRef place = LLVMGetOperand(instruction, 0);
    return kind == LLVMPointerTypeKind &&
           !(LLVMIsAAllocaInst(place) && is_pointer(LLVMGetAllocatedType(place)));
}

static void scan_variable(struct reach *reach, struct reach_node *node, LLVMValueRef variable)
{
    if (!LLVMIsAConstantInt(LLVMGetOperand(variable, 0)))
        refuse(reach, "function", node->value,
               "has an array of variable length, which OpenCL does not allow");
    node->private_size += MIN(
        LLVMABISizeOfType(LLVMGetModuleDataLayout(reach->ir), LLVMGetAllocatedType(variable)), UINT32_MAX);
}

static void scan_function(struct reach *reach, struct reach_node *node)
{
    FOR_EACH_BLOCK (block, node->value) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            int count = LLVMGetNumOperands(instruction);
            node->instruction_count++;
            if (LLVMIsAAllocaInst(instruction))
                scan_variable(reach, node, instruction);
            if (is_unusual(instruction))
                node->traits |= IS_UNUSUAL;
            if (may_make_pointer(instruction))
                node->traits |= FOLLOWS_POINTERS;
            if (LLVMIsACallInst(instruction)) {
                scan_call(reach, node, instruction);
                count--;
            } else if (LLVMIsACallBrInst(instruction) || LLVMIsAIndirectBrInst(instruction)) {
                refuse(reach, "function", node->value,
                       "jumps to a computed label, which OpenCL does not allow");
            }
            for (int i = 0; i < count; i++)
                add_references(reach, node, LLVMGetOperand(instruction, i));
        }
    }
}

/* Goes by the name, and errs towards saying that groups are observed. */
static unsigned built_in_traits(LLVMValueRef function)
{
    const char *name = ir_name(function);
    if (strstr(name, "printf"))
        return USES_PRINTF;
    /* Work-group functions are built on sub-groups. */
    bool is_collective = strstr(name, "work_group_") && !strstr(name, "barrier") && !strstr(name, "async_");
    if (is_collective || strstr(name, "sub_group") || ir_name_starts(function, "__weft_"))
        return OBSERVES_GROUPS | USES_SUB_GROUPS;
    if (strstr(name, "group") || strstr(name, "_local_") || strstr(name, "barrier") ||
        ir_name_starts(function, "llvm.nvvm."))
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

static void scan_declaration(struct reach *reach, struct reach_node *node)
{
    LLVMValueRef function = node->value;
    const char *name = ir_name(function);
    node->traits = built_in_traits(function);
    if (is_enqueue_function(reach->target, name))
        node->traits = ENQUEUES;
    else if (ir_name_starts(function, "__enqueue_"))
        refuse(reach, "function", function, "enqueues a kernel, which only the CPU device can");
    else if (ir_name_starts(function, "llvm.nvvm.") && reach->target->kind != TARGET_NVPTX)
        refuse(reach, "function", function, "exists only on NVIDIA GPUs");
    else if (!LLVMGetIntrinsicID(function) && !library_defines(name) &&
             !ir_name_starts(function, "__weft_") && strcmp(name, "printf") != 0 &&
             strcmp(name, GLOBALS_FUNCTION_NAME) != 0)
        refuse(reach, "function", function, "is called but never defined");
}

/* Whether a built-in depends on the work-item or the launch, so that its callers are inlined. Goes by the
 * name. */
static bool needs_work_item(const struct reach_node *node)
{
    static const char *const parts[] = {"get_", "atom", "fence", "image", "pipe", "clock"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(ir_name(node->value), parts[i]))
            return true;
    return node->traits;
}

static bool is_copied_into_callers(const struct reach_node *node)
{
    if (LLVMIsDeclaration(node->value))
        return !LLVMGetIntrinsicID(node->value);
    return node->must_be_inlined || ir_has_attribute(node->value, LLVMAttributeFunctionIndex, "alwaysinline");
}

/* Follows what pass_inline does, and errs towards too large a size. The callees have been estimated. */
static void estimate_inlining(struct reach_node *node)
{
    if (LLVMIsDeclaration(node->value)) {
        node->must_be_inlined = needs_work_item(node);
        node->inlined_size = node->must_be_inlined ? WORK_ITEM_BUILT_IN_SIZE : PLAIN_BUILT_IN_SIZE;
        return;
    }
    node->must_be_inlined = compiler_check_level() != CHECK_NOTHING;
    node->inlined_size = node->instruction_count;
    for (size_t i = 0; i < node->edges.count; i++) {
        const struct reach_node *to = node->edges.items[i].to;
        bool is_call = node->edges.items[i].is_call;
        node->must_be_inlined |= is_call ? to->must_be_inlined : ir_space_of(to->value) == SPACE_LOCAL;
        if (is_call && is_copied_into_callers(to))
            node->inlined_size += to->inlined_size;
    }
    node->inlined_size = MIN(node->inlined_size, COMPILER_MAX_INSTRUCTIONS);
}

/* Refuses recursion, and estimates each function after its callees. The depth is that of the program's calls,
 * which the size of its source bounds. */
static void walk_calls(struct reach *reach, struct reach_node *node)
{
    if (node->is_running && !reach->failed)
        refuse(reach, "function", node->value, "is recursive, which OpenCL does not allow");
    if (node->walk == reach->walk)
        return;
    node->walk = reach->walk;
    node->is_running = true;
    for (size_t i = 0; i < node->edges.count; i++)
        if (node->edges.items[i].is_call)
            walk_calls(reach, node->edges.items[i].to);
    estimate_inlining(node);
    node->is_running = false;
}

bool reach_analyze(struct task *task, const struct compiler_target *target, LLVMModuleRef ir,
                   struct reach *reach)
{
    *reach = (struct reach){task, target, ir, .nodes.arena = &task->arena, .walk = 1};
    size_t assembly_size = 0;
    LLVMGetModuleInlineAsm(ir, &assembly_size);
    if (assembly_size && target->kind != TARGET_NVPTX) {
        bytes_print(task->log, "error: the program has inline assembly, which only NVIDIA GPUs accept\n");
        reach->failed = true;
    }
    FOR_EACH_VARIABLE (variable, ir) {
        if (LLVMIsDeclaration(variable))
            refuse(reach, "variable", variable, "is used but never defined");
        else
            add_references(reach, node_of(reach, variable), LLVMGetInitializer(variable));
    }
    FOR_EACH_FUNCTION (function, ir) {
        if (LLVMIsDeclaration(function))
            scan_declaration(reach, node_of(reach, function));
        else
            scan_function(reach, node_of(reach, function));
    }
    FOR_EACH_FUNCTION (function, ir)
        walk_calls(reach, node_of(reach, function));
    return !reach->failed;
}

static unsigned gather(struct reach *reach, struct reach_node *node, struct kernel_description *kernel)
{
    if (node->walk == reach->walk)
        return 0;
    node->walk = reach->walk;
    unsigned traits = node->traits | (is_unusual(node->value) ? IS_UNUSUAL : 0);
    kernel->private_size += node->private_size;
    kernel->instruction_count += node->instruction_count;
    LLVMValueRef value = node->value;
    if (ir_space_of(value) == SPACE_LOCAL) {
        kernel->static_local_size =
            round_up(kernel->static_local_size, MAX(LLVMGetAlignment(value), 1)) +
            LLVMABISizeOfType(LLVMGetModuleDataLayout(reach->ir), LLVMGlobalGetValueType(value));
        traits |= OBSERVES_GROUPS;
    }
    for (size_t i = 0; i < node->edges.count; i++)
        traits |= gather(reach, node->edges.items[i].to, kernel);
    return traits;
}

bool reach_describe(struct reach *reach, LLVMValueRef function, struct kernel_description *kernel)
{
    reach->walk++;
    unsigned traits = gather(reach, node_of(reach, function), kernel);
    kernel->observes_groups |= (traits & OBSERVES_GROUPS) != 0;
    kernel->uses_sub_groups = traits & USES_SUB_GROUPS;
    kernel->uses_printf = traits & USES_PRINTF;
    kernel->enqueues = traits & ENQUEUES;
    kernel->follows_pointers = traits & FOLLOWS_POINTERS;
    kernel->has_assembly = traits & HAS_ASSEMBLY;
    kernel->needs_trial =
        (traits & IS_UNUSUAL) ||
        node_of(reach, function)->inlined_size + kernel->instruction_count >= COMPILER_MAX_INSTRUCTIONS;
    if (kernel->private_size > COMPILER_MAX_PRIVATE_SIZE)
        bytes_print(reach->task->log,
                    "error: the private variables of kernel '%s' take more than the limit of %d MiB\n",
                    kernel->name, COMPILER_MAX_PRIVATE_SIZE >> 20);
    return kernel->private_size <= COMPILER_MAX_PRIVATE_SIZE;
}
