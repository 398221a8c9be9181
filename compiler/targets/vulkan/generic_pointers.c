/* Gives every access through a generic pointer an address space. The pass follows each space from the casts
 * and variables that bring it into a generic pointer, across calls too. Where several spaces reach one
 * access, it tests the pointer's tag.
 *
 * A pointer that is loaded, or made from an integer, may be global, or in any space of which some pointer is
 * stored or made into an integer.
 *
 *     load i32, ptr %p    =>    is_local(%p) ? load i32, ptr addrspace(3) %p : load i32, ptr addrspace(1) %p
 */
#include "compiler/ir/cfg.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/vulkan/vulkan.h"

/* The spaces in the order in which they are tested. The last needs no tag. */
static const struct {
    unsigned space, tag;
} spaces[] = {{SPACE_PRIVATE, PRIVATE_TAG}, {SPACE_LOCAL, LOCAL_TAG}, {SPACE_GLOBAL, 0}};

/* The generic pointers that may point into one space. */
struct reach {
    struct vulkan *vulkan;
    struct map pointers; /* also has the functions that may return such a pointer */
    value_list pending;
    bool escapes;
};

static bool is_pointer_to(LLVMValueRef value, unsigned space)
{
    if (kind_of(value) != LLVMPointerTypeKind)
        return false;
    unsigned own = ir_space_of(value);
    return (own == SPACE_CONSTANT ? SPACE_GLOBAL : own) == space;
}

static bool derives_pointer(LLVMValueRef user)
{
    return kind_of(user) == LLVMPointerTypeKind &&
           (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
            LLVMIsAFreezeInst(user) || LLVMIsABitCastInst(user));
}

static bool calls_definition(LLVMValueRef instruction)
{
    return ir_callee(instruction) && !LLVMIsDeclaration(ir_callee(instruction));
}

/* Whether an instruction gives a generic pointer whose origin is not followed. */
static bool is_of_unknown_origin(LLVMValueRef instruction)
{
    return is_pointer_to(instruction, SPACE_GENERIC) && !derives_pointer(instruction) &&
           !LLVMIsAAllocaInst(instruction) && !LLVMIsAAddrSpaceCastInst(instruction) &&
           !calls_definition(instruction);
}

/* Whether an instruction may turn its operand into a pointer of unknown origin. */
static bool lets_escape(LLVMValueRef user, LLVMValueRef pointer)
{
    if (ir_accessed_pointer(user))
        return (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer) ||
               (!LLVMIsALoadInst(user) && !LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer);
    return !derives_pointer(user) && !LLVMIsAAddrSpaceCastInst(user) && !LLVMIsAICmpInst(user) &&
           !LLVMIsAReturnInst(user) && !calls_definition(user) && !ir_is_lifetime_marker(user);
}

static void add(struct reach *reach, LLVMValueRef pointer)
{
    if (map_get(&reach->pointers, pointer))
        return;
    map_put(&reach->pointers, pointer, pointer);
    ARRAY_PUSH(reach->vulkan->arena, reach->pending, pointer);
}

static void let_escape(struct reach *reach)
{
    if (reach->escapes)
        return;
    reach->escapes = true;
    value_list unknown = vulkan_find(reach->vulkan, is_of_unknown_origin);
    for (size_t i = 0; i < unknown.count; i++)
        add(reach, unknown.items[i]);
}

static void follow_use(struct reach *reach, LLVMValueRef pointer, LLVMValueRef user)
{
    if (derives_pointer(user) || ir_callee(user) == pointer) {
        add(reach, user);
    } else if (LLVMIsAReturnInst(user)) {
        add(reach, function_of(user));
    } else if (calls_definition(user)) {
        for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
            if (LLVMGetOperand(user, i) == pointer)
                add(reach, LLVMGetParam(ir_callee(user), i));
    } else if (lets_escape(user, pointer)) {
        let_escape(reach);
    }
}

static void add_sources(struct reach *reach, LLVMValueRef instruction, unsigned space)
{
    if (space == SPACE_PRIVATE && LLVMIsAAllocaInst(instruction))
        add(reach, instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!is_pointer_to(operand, space))
            continue;
        if (LLVMIsAAddrSpaceCastInst(instruction) && is_pointer_to(instruction, SPACE_GENERIC))
            add(reach, instruction);
        else if (lets_escape(instruction, operand))
            let_escape(reach);
    }
}

static struct map find_reach(struct vulkan *vulkan, unsigned space)
{
    struct reach reach = {vulkan, .pointers.arena = vulkan->arena};
    if (space == SPACE_GLOBAL)
        let_escape(&reach);
    FOR_EACH_FUNCTION (function, vulkan->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                add_sources(&reach, instruction, space);
    while (reach.pending.count) {
        LLVMValueRef pointer = reach.pending.items[--reach.pending.count];
        FOR_EACH_USE (use, pointer)
            if (LLVMIsAInstruction(LLVMGetUser(use)))
                follow_use(&reach, pointer, LLVMGetUser(use));
    }
    return reach.pointers;
}

/* ---- Rewriting ---- */

static bool is_generic_access(LLVMValueRef instruction)
{
    return ir_accessed_pointer(instruction) && ir_space_of(ir_accessed_pointer(instruction)) == SPACE_GENERIC;
}

static void move_to_space(struct vulkan *vulkan, LLVMValueRef access, unsigned space)
{
    LLVMPositionBuilderBefore(vulkan->builder, access);
    LLVMSetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0,
                   LLVMBuildAddrSpaceCast(vulkan->builder, ir_accessed_pointer(access),
                                          vulkan_pointer_type(vulkan, space), ""));
}

/* Adds a copy of the access in `space`, which runs instead of the access if the pointer has the tag. */
static void split_off(struct vulkan *vulkan, LLVMValueRef access, unsigned space, unsigned tag)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMValueRef next = LLVMGetNextInstruction(access), copy = LLVMInstructionClone(access);
    LLVMBasicBlockRef test = cfg_split_before(access), other = cfg_split_before(next);
    LLVMBasicBlockRef after = LLVMGetInstructionParent(next);
    LLVMBasicBlockRef tagged = LLVMInsertBasicBlockInContext(vulkan->job->context, other, "");
    LLVMPositionBuilderAtEnd(builder, test);
    LLVMBuildCondBr(builder, vulkan_has_tag(vulkan, ir_accessed_pointer(access), tag), tagged, other);
    LLVMPositionBuilderAtEnd(builder, other);
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, tagged);
    LLVMInsertIntoBuilder(builder, copy);
    LLVMBuildBr(builder, after);
    move_to_space(vulkan, copy, space);
    if (LLVMIsAStoreInst(access))
        return;
    LLVMPositionBuilderBefore(builder, next);
    LLVMValueRef result = LLVMBuildPhi(builder, LLVMTypeOf(access), "");
    LLVMReplaceAllUsesWith(access, result);
    LLVMAddIncoming(result, (LLVMValueRef[]){copy, access}, (LLVMBasicBlockRef[]){tagged, other}, 2);
}

void vulkan_resolve_generic_pointers(struct vulkan *vulkan)
{
    FOR_EACH_VARIABLE (variable, vulkan->job->ir)
        llvm_ext_expand_constant_users(variable);
    value_list accesses = vulkan_find(vulkan, is_generic_access);
    if (!accesses.count)
        return;

    /* Bit n of an access's set stands for spaces[n]. All sets are found first, since rewriting adds pointers.
     */
    unsigned *sets = ARENA_NEW(vulkan->arena, unsigned, accesses.count);
    for (size_t n = 0; n < COUNT_OF(spaces); n++) {
        struct map pointers = find_reach(vulkan, spaces[n].space);
        for (size_t i = 0; i < accesses.count; i++)
            sets[i] |= (map_get(&pointers, ir_accessed_pointer(accesses.items[i])) != NULL) << n;
    }
    for (size_t i = 0; i < accesses.count; i++) {
        size_t last = sets[i] ? (size_t)(31 - __builtin_clz(sets[i])) : COUNT_OF(spaces) - 1;
        for (size_t n = 0; n < last; n++)
            if (sets[i] >> n & 1)
                split_off(vulkan, accesses.items[i], spaces[n].space, spaces[n].tag);
        move_to_space(vulkan, accesses.items[i], spaces[last].space);
    }
}
