/* Gives each local and private variable a constant address, and chooses the SPIR-V arrays that hold them.
 * Vulkan has no pointer into such memory that can be cast or computed with, so accesses become indices into
 * arrays.
 *
 * A variable is isolated if every pointer to it can be followed to its accesses, and points to nothing else.
 * It then has an array of its own, which a driver can keep in registers. The other variables of a space share
 * one array. An array's elements are as wide as its accesses allow. On a device that can lay out local memory
 * explicitly, that memory is instead one range of bytes, which accesses.c views as arrays of any type.
 *
 * Expects that no access is generic. Afterwards vulkan.array_of_access has the accesses to arrays.
 *
 *     %a = alloca [8 x float];  use(%a)    =>    use(inttoptr (PRIVATE_TAG, offset)), in an array of 8 words
 */
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/prepare.h"
#include "compiler/targets/vulkan/vulkan.h"

#include <string.h>

/* The variables that share an array, and the widths in bytes at which they are accessed. */
struct group {
    value_list variables;
    unsigned narrowest, widest, widest_atomic;
    struct vulkan_array *array;
};

struct placement {
    struct vulkan *vulkan;
    unsigned space;
    ARRAY(struct group *) isolated;
    struct group shared;
    struct map groups; /* from each pointer to an isolated variable to its group */
    uint64_t size;
};

/* ---- Isolation ---- */

static bool derives_pointer(LLVMValueRef user)
{
    return LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user) || LLVMIsAPHINode(user) ||
           LLVMIsASelectInst(user) || LLVMIsAFreezeInst(user);
}

static unsigned access_size(const struct vulkan *vulkan, LLVMValueRef access)
{
    return LLVMStoreSizeOfType(vulkan->layout, vulkan_accessed_type(access));
}

/* Atomics of 64 bits count as another use, because vulkan_widen_atomic makes pointers that are not followed.
 */
static bool only_accesses(const struct placement *placement, LLVMValueRef user, LLVMValueRef pointer)
{
    if (ir_accessed_pointer(user) != pointer)
        return LLVMIsAICmpInst(user);
    return !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer) &&
           !(LLVMIsAtomic(user) && access_size(placement->vulkan, user) > sizeof(uint32_t));
}

static bool merges_other_pointer(const struct map *members, LLVMValueRef pointer)
{
    if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))
        return false;
    for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++) {
        LLVMValueRef operand = LLVMGetOperand(pointer, i);
        if (!map_get(members, operand) && !LLVMIsUndef(operand) && !LLVMIsNull(operand))
            return true;
    }
    return false;
}

/* Returns all pointers to a variable if it is isolated, and otherwise none. */
static value_list find_isolated_pointers(const struct placement *placement, LLVMValueRef variable)
{
    struct arena *arena = placement->vulkan->arena;
    struct map members = {.arena = arena};
    value_list pointers = {0};
    map_put(&members, variable, variable);
    ARRAY_PUSH(arena, pointers, variable);
    for (size_t i = 0; i < pointers.count; i++)
        FOR_EACH_USE (use, pointers.items[i]) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!LLVMIsAInstruction(user) || map_get(&members, user) ||
                only_accesses(placement, user, pointers.items[i]))
                continue;
            if (!derives_pointer(user))
                return (value_list){0};
            map_put(&members, user, user);
            ARRAY_PUSH(arena, pointers, user);
        }
    for (size_t i = 0; i < pointers.count; i++)
        if (merges_other_pointer(&members, pointers.items[i]))
            return (value_list){0};
    return pointers;
}

static bool has_explicit_layout(const struct placement *placement)
{
    return placement->space == SPACE_LOCAL && vulkan_has(placement->vulkan, VULKAN_LOCAL_LAYOUT);
}

static void add_variable(struct placement *placement, LLVMValueRef variable)
{
    struct arena *arena = placement->vulkan->arena;
    value_list pointers =
        has_explicit_layout(placement) ? (value_list){0} : find_isolated_pointers(placement, variable);
    struct group *group = pointers.count ? ARENA_NEW(arena, struct group, 1) : &placement->shared;
    ARRAY_PUSH(arena, group->variables, variable);
    if (pointers.count)
        ARRAY_PUSH(arena, placement->isolated, group);
    for (size_t i = 0; i < pointers.count; i++)
        map_put(&placement->groups, pointers.items[i], group);
}

/* ---- Elements ---- */

static bool is_access(LLVMValueRef instruction)
{
    return ir_accessed_pointer(instruction) != NULL;
}

/* Returns the group that an access reaches, or NULL if it is in another space. */
static struct group *group_of(struct placement *placement, LLVMValueRef access)
{
    LLVMValueRef pointer = ir_accessed_pointer(access);
    struct group *group = map_get(&placement->groups, pointer);
    return ir_space_of(pointer) != placement->space ? NULL : group ? group : &placement->shared;
}

static void note_width(const struct vulkan *vulkan, struct group *group, LLVMValueRef access)
{
    unsigned size = access_size(vulkan, access), width = alignment_at(LLVMGetAlignment(access), size);
    group->narrowest = group->narrowest ? MIN(group->narrowest, width) : width;
    group->widest = MAX(group->widest, width);
    if (LLVMIsAtomic(access))
        group->widest_atomic = MAX(group->widest_atomic, size);
}

/* A store to part of an element reads and writes all of it. In private memory that is cheaper than to split
 * every word into bytes. In local memory it takes atomics. */
static unsigned element_size(const struct placement *placement, const struct group *group)
{
    if (group->widest_atomic || !group->narrowest)
        return MAX(group->widest_atomic, sizeof(uint32_t));
    if (placement->space == SPACE_PRIVATE && group->narrowest < sizeof(uint32_t))
        return MIN(group->widest, sizeof(uint32_t));
    return group->narrowest;
}

static void choose_elements(struct placement *placement)
{
    struct vulkan *vulkan = placement->vulkan;
    value_list accesses = vulkan_find(vulkan, is_access);
    for (size_t i = 0; i < accesses.count; i++)
        if (group_of(placement, accesses.items[i]))
            note_width(vulkan, group_of(placement, accesses.items[i]), accesses.items[i]);
    for (size_t i = 0; i < accesses.count; i++) {
        LLVMValueRef access = accesses.items[i];
        const struct group *group = group_of(placement, access);
        if (group && LLVMIsAtomic(access) && access_size(vulkan, access) < group->widest_atomic)
            vulkan_widen_atomic(vulkan, access, group->widest_atomic);
    }
}

LLVMTypeRef vulkan_unit_type(const struct vulkan *vulkan, unsigned size)
{
    return size == WIDEST_ACCESS ? LLVMVectorType(vulkan->i32, 4) : vulkan_integer_type(vulkan, 8 * size);
}

struct vulkan_array *vulkan_add_array(struct vulkan *vulkan, struct vulkan_array array)
{
    array.number = vulkan->arrays.count;
    ARRAY_PUSH(vulkan->arena, vulkan->arrays, arena_copy(vulkan->arena, &array, sizeof array));
    return vulkan->arrays.items[array.number];
}

/* ---- Addresses ---- */

static bool holds_arguments(LLVMValueRef variable)
{
    return LLVMIsAGlobalVariable(variable) && !strcmp(ir_name(variable), DYNAMIC_LOCAL_NAME);
}

static uint64_t size_of(struct vulkan *vulkan, LLVMValueRef variable)
{
    if (!LLVMIsAAllocaInst(variable))
        return LLVMABISizeOfType(vulkan->layout, LLVMGlobalGetValueType(variable));
    LLVMValueRef count = LLVMGetOperand(variable, 0);
    if (LLVMIsAConstantInt(count))
        return LLVMConstIntGetZExtValue(count) *
               LLVMABISizeOfType(vulkan->layout, LLVMGetAllocatedType(variable));
    vulkan_refuse(vulkan, "allocates private memory of a size that is not constant, which Vulkan cannot do");
    return 0;
}

/* The bit below the tag keeps it intact in a pointer that has moved below offset zero. */
static void give_address(const struct placement *placement, LLVMValueRef variable, uint64_t offset)
{
    uint64_t tag = placement->space == SPACE_LOCAL ? LOCAL_TAG : PRIVATE_TAG;
    uint64_t address = (tag << TAG_SHIFT | 1ULL << (TAG_SHIFT - 1)) + offset;
    LLVMReplaceAllUsesWith(variable,
                           LLVMConstIntToPtr(vulkan_u64(placement->vulkan, address), LLVMTypeOf(variable)));
    if (LLVMIsAAllocaInst(variable))
        LLVMInstructionEraseFromParent(variable);
    else
        LLVMDeleteGlobal(variable);
}

static void create_array(struct placement *placement, struct group *group)
{
    struct vulkan *vulkan = placement->vulkan;
    bool has_owner = group != &placement->shared && placement->space == SPACE_PRIVATE;
    group->array = vulkan_add_array(
        vulkan, (struct vulkan_array){.space = placement->space,
                                      .element = vulkan_unit_type(vulkan, element_size(placement, group)),
                                      .function = has_owner ? function_of(group->variables.items[0]) : NULL});
}

static void place_group(struct placement *placement, const struct group *group)
{
    struct vulkan *vulkan = placement->vulkan;
    LLVMValueRef arguments = NULL;
    uint64_t start = placement->size =
        round_up(placement->size, LLVMABISizeOfType(vulkan->layout, group->array->element));
    for (size_t i = 0; i < group->variables.count; i++) {
        LLVMValueRef variable = group->variables.items[i];
        if (holds_arguments(variable)) {
            arguments = variable;
            continue;
        }
        /* Programs cast arrays to wider types without aligning them. */
        uint64_t size = size_of(vulkan, variable);
        uint64_t offset =
            round_up(placement->size, MAX(LLVMGetAlignment(variable), alignment_at(WIDEST_ACCESS, size)));
        give_address(placement, variable, offset);
        placement->size = offset + size;
    }
    if (arguments) {
        placement->size = round_up(placement->size, COMPILER_BLOCK_ALIGNMENT);
        give_address(placement, arguments, placement->size);
    }
    group->array->start = start;
    group->array->size = placement->size - start;
    group->array->has_arguments = arguments != NULL;
}

/* Returns the size of the space's variables. */
static uint64_t place_space(struct placement *placement)
{
    struct vulkan *vulkan = placement->vulkan;
    if (!has_explicit_layout(placement))
        choose_elements(placement);
    ARRAY(struct group *) groups = {0};
    struct group *last = &placement->shared;
    for (size_t i = 0; i < placement->isolated.count; i++) {
        struct group *group = placement->isolated.items[i];
        ARRAY_PUSH(vulkan->arena, groups, holds_arguments(group->variables.items[0]) ? last : group);
        last = holds_arguments(group->variables.items[0]) ? group : last;
    }
    ARRAY_PUSH(vulkan->arena, groups, last);
    for (size_t i = 0; i < groups.count; i++)
        create_array(placement, groups.items[i]);

    value_list accesses = vulkan_find(vulkan, is_access);
    for (size_t i = 0; i < accesses.count; i++)
        if (group_of(placement, accesses.items[i]))
            map_put(&vulkan->array_of_access, accesses.items[i],
                    group_of(placement, accesses.items[i])->array);
    for (size_t i = 0; i < groups.count; i++)
        place_group(placement, groups.items[i]);
    if (placement->size > INT32_MAX)
        vulkan_refuse(vulkan, "has more than 2 GiB of local or private variables");
    return placement->size;
}

static void remove_lifetime_marker(struct vulkan *vulkan, LLVMValueRef instruction)
{
    (void)vulkan;
    if (ir_is_lifetime_marker(instruction))
        LLVMInstructionEraseFromParent(instruction);
}

static bool is_alloca(LLVMValueRef instruction)
{
    return LLVMIsAAllocaInst(instruction);
}

void vulkan_place_variables(struct vulkan *vulkan)
{
    struct code_facts *facts = &vulkan->job->code->facts;
    vulkan_visit(vulkan, remove_lifetime_marker);
    struct placement local = {vulkan, SPACE_LOCAL, .groups.arena = vulkan->arena};
    FOR_EACH_VARIABLE (variable, vulkan->job->ir)
        if (ir_space_of(variable) == SPACE_LOCAL) {
            llvm_ext_expand_constant_users(variable);
            add_variable(&local, variable);
        }
    facts->static_local_size = round_up(place_space(&local), COMPILER_BLOCK_ALIGNMENT);

    struct placement private = {vulkan, SPACE_PRIVATE, .groups.arena = vulkan->arena};
    value_list allocas = vulkan_find(vulkan, is_alloca);
    for (size_t i = 0; i < allocas.count; i++)
        add_variable(&private, allocas.items[i]);
    facts->private_size = place_space(&private);
}
