/* Moves the program-scope variables into one block of device memory, which all kernels and variants of the
 * program share.
 *
 * Afterwards the functions address each variable at an offset from __program_globals(), and `initializer`
 * starts by storing the initial values that are not zero.
 *
 *     @n = addrspace(1) global i32 3     =>   %block = inttoptr (call @__program_globals())
 *     load i32, ptr addrspace(1) @n           load i32, (getelementptr i8, %block, OFFSET)
 *
 * Every variant has its own copy of the constants that stay in the module. A constant therefore moves too if
 * it points to a moved variable, or if a moved variable may point to it. */
#include "compiler/executable/executable.h"

#include "base/map.h"
#include "compiler/ir/ir.h"

#include <llvm-c/Target.h>
#include <string.h>

struct variable {
    LLVMValueRef global;
    uint64_t offset;
};

struct lowering {
    struct compile_thread *thread;
    LLVMModuleRef ir;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    ARRAY(struct variable *) variables;
    uint64_t size, alignment;
    struct map moved;    /* Maps each moved global to its struct variable. */
    struct map affected; /* The set of the moved globals and of the constants that contain one. */
    struct map rebuilt;  /* Maps an affected constant to its value in the current function. */
    LLVMValueRef block;  /* The block's address in the current function, as an integer, or NULL. */
};

/* Whether a constant refers to a function. Only Clang's literals for OpenCL C blocks do, and they stay in the
 * module. */
static bool names_function(LLVMValueRef constant)
{
    if (LLVMIsAGlobalValue(constant))
        return LLVMIsAFunction(constant);
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        if (names_function(LLVMGetOperand(constant, i)))
            return true;
    return false;
}

static void move(struct lowering *lowering, LLVMValueRef global)
{
    if (map_get(&lowering->moved, global) || LLVMIsDeclaration(global))
        return;
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    struct variable *variable = ARENA_NEW(&lowering->thread->arena, struct variable, 1);
    uint64_t alignment = MAX(LLVMGetAlignment(global), LLVMABIAlignmentOfType(lowering->layout, type));
    *variable = (struct variable){global, round_up(lowering->size, alignment)};
    lowering->size = variable->offset + MAX(LLVMABISizeOfType(lowering->layout, type), 1);
    lowering->alignment = MAX(lowering->alignment, alignment);
    map_put(&lowering->moved, global, variable);
    ARRAY_PUSH(&lowering->thread->arena, lowering->variables, variable);
}

static void move_what_it_points_to(struct lowering *lowering, LLVMValueRef constant)
{
    if (LLVMIsAGlobalVariable(constant) && ir_space_of(constant) == SPACE_CONSTANT)
        move(lowering, constant);
    for (int i = 0; !LLVMIsAGlobalValue(constant) && i < LLVMGetNumOperands(constant); i++)
        move_what_it_points_to(lowering, LLVMGetOperand(constant, i));
}

static void mark_affected(struct lowering *lowering, LLVMValueRef constant)
{
    if (map_get(&lowering->affected, constant))
        return;
    map_put(&lowering->affected, constant, constant);
    FOR_EACH_USE (use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGlobalVariable(user))
            move(lowering, user);
        else if (LLVMIsAConstant(user))
            mark_affected(lowering, user);
    }
}

static bool holds_constant_pointer(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind: return LLVMGetPointerAddressSpace(type) == SPACE_CONSTANT;
    case LLVMArrayTypeKind:   return holds_constant_pointer(LLVMGetElementType(type));
    case LLVMStructTypeKind:  break;
    default:                  return false;
    }
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        if (holds_constant_pointer(LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return false;
}

static void move_space(struct lowering *lowering, enum address_space space)
{
    FOR_EACH_VARIABLE (global, lowering->ir)
        if (ir_space_of(global) == space && !LLVMIsDeclaration(global) &&
            !names_function(LLVMGetInitializer(global)))
            move(lowering, global);
}

static bool may_keep_address_of_constant(const struct lowering *lowering)
{
    for (size_t i = 0; i < lowering->variables.count; i++) {
        LLVMValueRef global = lowering->variables.items[i]->global;
        if (!LLVMIsGlobalConstant(global) && holds_constant_pointer(LLVMGlobalGetValueType(global)))
            return true;
    }
    return false;
}

static void choose_variables(struct lowering *lowering)
{
    move_space(lowering, SPACE_GLOBAL);
    if (may_keep_address_of_constant(lowering))
        move_space(lowering, SPACE_CONSTANT);
    for (size_t i = 0; i < lowering->variables.count; i++) {
        LLVMValueRef global = lowering->variables.items[i]->global;
        mark_affected(lowering, global);
        move_what_it_points_to(lowering, LLVMGetInitializer(global));
    }
}

/* Starts on a function. New instructions go at its top, where they dominate every use. */
static void enter_function(struct lowering *lowering, LLVMValueRef function)
{
    LLVMPositionBuilderBefore(lowering->builder, ir_body_start(function));
    lowering->rebuilt = (struct map){.arena = &lowering->thread->arena};
    lowering->block = NULL;
}

static LLVMValueRef emit_block_address(struct lowering *lowering)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef i64 = LLVMInt64TypeInContext(lowering->thread->context),
                type = LLVMFunctionType(i64, NULL, 0, false);
    LLVMValueRef function =
        LLVMGetOrInsertFunction(lowering->ir, GLOBALS_FUNCTION_NAME, strlen(GLOBALS_FUNCTION_NAME), type);
    LLVMValueRef block = LLVMBuildCall2(builder, type, function, NULL, 0, "");
    if (lowering->alignment <= COMPILER_BLOCK_ALIGNMENT)
        return block;
    LLVMValueRef mask = LLVMConstInt(i64, lowering->alignment - 1, false);
    return LLVMBuildAnd(builder, LLVMBuildAdd(builder, block, mask, ""), LLVMConstNot(mask), "");
}

static LLVMValueRef address_at(struct lowering *lowering, unsigned space, uint64_t offset)
{
    LLVMContextRef context = lowering->thread->context;
    LLVMTypeRef i64 = LLVMInt64TypeInContext(context);
    if (!lowering->block)
        lowering->block = emit_block_address(lowering);
    LLVMValueRef base =
        LLVMBuildIntToPtr(lowering->builder, lowering->block, LLVMPointerTypeInContext(context, space), "");
    LLVMValueRef index = LLVMConstInt(i64, offset, false);
    return LLVMBuildGEP2(lowering->builder, LLVMInt8TypeInContext(context), base, &index, 1, "");
}

static LLVMValueRef rebuild_from(struct lowering *lowering, LLVMValueRef constant, LLVMValueRef *operands,
                                 unsigned count)
{
    LLVMBuilderRef builder = lowering->builder;
    if (LLVMIsAConstantExpr(constant)) {
        LLVMOpcode opcode = LLVMGetConstOpcode(constant);
        if (opcode == LLVMGetElementPtr)
            return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), operands[0], operands + 1,
                                 count - 1, "");
        return count == 1 ? LLVMBuildCast(builder, opcode, operands[0], LLVMTypeOf(constant), "")
                          : LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    }
    LLVMValueRef whole = LLVMGetPoison(LLVMTypeOf(constant));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(lowering->thread->context), i, false);
        whole = LLVMIsAConstantVector(constant)
                    ? LLVMBuildInsertElement(builder, whole, operands[i], index, "")
                    : LLVMBuildInsertValue(builder, whole, operands[i], i, "");
    }
    return whole;
}

/* Returns the value of a constant in the current function. A constant that depends on a moved variable is
 * computed by instructions. */
static LLVMValueRef rebuild(struct lowering *lowering, LLVMValueRef constant)
{
    if (!map_get(&lowering->affected, constant))
        return constant;
    LLVMValueRef value = map_get(&lowering->rebuilt, constant);
    if (value)
        return value;

    const struct variable *variable = map_get(&lowering->moved, constant);
    if (variable) {
        value = address_at(lowering, ir_space_of(constant), variable->offset);
    } else {
        unsigned count = LLVMGetNumOperands(constant);
        LLVMValueRef *operands = ARENA_NEW(&lowering->thread->arena, LLVMValueRef, count);
        for (unsigned i = 0; i < count; i++)
            operands[i] = rebuild(lowering, LLVMGetOperand(constant, i));
        value = rebuild_from(lowering, constant, operands, count);
    }
    map_put(&lowering->rebuilt, constant, value);
    return value;
}

static void rewrite_function(struct lowering *lowering, LLVMValueRef function)
{
    enter_function(lowering, function);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
                if (map_get(&lowering->affected, LLVMGetOperand(instruction, i)))
                    LLVMSetOperand(instruction, i, rebuild(lowering, LLVMGetOperand(instruction, i)));
}

static void copy_from_table(struct lowering *lowering, LLVMValueRef address, LLVMValueRef value)
{
    LLVMValueRef table = LLVMAddGlobalInAddressSpace(lowering->ir, LLVMTypeOf(value),
                                                     USER_PREFIX "first_value", SPACE_CONSTANT);
    LLVMSetInitializer(table, value);
    LLVMSetGlobalConstant(table, true);
    LLVMSetLinkage(table, LLVMInternalLinkage);
    LLVMValueRef size = LLVMConstInt(LLVMInt64TypeInContext(lowering->thread->context),
                                     LLVMABISizeOfType(lowering->layout, LLVMTypeOf(value)), false);
    LLVMBuildMemCpy(lowering->builder, address, 1, table, 1, size);
}

/* Emits the code that stores `value` at this offset in the block. The block starts zeroed, so zeros are
 * skipped. */
static void store_initial_value(struct lowering *lowering, uint64_t offset, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    bool is_structure = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    if (LLVMIsNull(value) || LLVMIsAUndefValue(value))
        return;
    if (!is_structure && LLVMGetTypeKind(type) != LLVMArrayTypeKind) {
        LLVMValueRef address = address_at(lowering, SPACE_GLOBAL, offset);
        LLVMSetAlignment(LLVMBuildStore(lowering->builder, rebuild(lowering, value), address), 1);
    } else if (!map_get(&lowering->affected, value)) {
        copy_from_table(lowering, address_at(lowering, SPACE_GLOBAL, offset), value);
    } else {
        for (int i = 0; i < LLVMGetNumOperands(value); i++) {
            uint64_t inner = is_structure ? LLVMOffsetOfElement(lowering->layout, type, i)
                                          : i * LLVMABISizeOfType(lowering->layout, LLVMGetElementType(type));
            store_initial_value(lowering, offset + inner, LLVMGetOperand(value, i));
        }
    }
}

void executable_lower_globals(struct compile_thread *thread, LLVMModuleRef ir, LLVMValueRef initializer)
{
    struct lowering lowering = {thread, ir, LLVMGetModuleDataLayout(ir), .moved.arena = &thread->arena,
                                .affected.arena = &thread->arena};
    choose_variables(&lowering);
    if (!lowering.variables.count)
        return;

    lowering.builder = LLVMCreateBuilderInContext(thread->context);
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            rewrite_function(&lowering, function);
    enter_function(&lowering, initializer);
    for (size_t i = 0; i < lowering.variables.count; i++) {
        const struct variable *variable = lowering.variables.items[i];
        store_initial_value(&lowering, variable->offset, LLVMGetInitializer(variable->global));
    }
    LLVMDisposeBuilder(lowering.builder);

    for (size_t i = 0; i < lowering.variables.count; i++) {
        LLVMValueRef global = lowering.variables.items[i]->global;
        LLVMReplaceAllUsesWith(global, LLVMGetPoison(LLVMTypeOf(global)));
        LLVMDeleteGlobal(global);
    }
    if (lowering.alignment > COMPILER_BLOCK_ALIGNMENT)
        lowering.size += lowering.alignment - COMPILER_BLOCK_ALIGNMENT;
    LLVMMetadataRef size =
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(thread->context), lowering.size, false));
    LLVMAddNamedMetadataOperand(
        ir, GLOBALS_SIZE_NAME,
        LLVMMetadataAsValue(thread->context, LLVMMDNodeInContext2(thread->context, &size, 1)));
}
