/* Traces each pointer back to the object that it is derived from, and computes its origin in values beside
 * it. The offset is summed separately from the address, so an access that lands in another object is still
 * found to be outside its own.
 *
 *     %p = getelementptr float, ptr %a, i64 %i      =>      %p.offset = %a.offset + 4 * %i */
#include "compiler/checks/checks.h"

#include "compiler/executable/executable.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/block.h"

#include <ctype.h>
#include <string.h>

/* An address below this is NULL plus an offset. */
enum { NULL_PAGE_SIZE = 4096 };

static struct origin make_origin(const struct checks *checks, uint64_t offset, uint64_t size,
                                 LLVMValueRef name)
{
    LLVMValueRef no_name = LLVMConstNull(LLVMPointerTypeInContext(checks->job->context, SPACE_CONSTANT));
    return (struct origin){{checks_i64(checks, offset), checks_i64(checks, size), checks_i64(checks, size),
                            LLVMConstAllOnes(checks->i64), name ? name : no_name}};
}

static struct origin unknown(const struct checks *checks)
{
    return make_origin(checks, CHECK_UNKNOWN_OFFSET, CHECK_UNKNOWN_SIZE, NULL);
}

static struct origin choose(struct checks *checks, LLVMValueRef condition, struct origin first,
                            struct origin second)
{
    for (unsigned field = 0; field < ORIGIN_FIELD_COUNT; field++)
        if (first.fields[field] != second.fields[field])
            first.fields[field] =
                LLVMBuildSelect(checks->builder, condition, first.fields[field], second.fields[field], "");
    return first;
}

static struct origin remember(struct checks *checks, LLVMValueRef pointer, struct origin origin)
{
    map_put(&checks->origins, pointer, arena_copy(&checks->job->arena, &origin, sizeof origin));
    return origin;
}

static unsigned space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

/* ---- Objects ---- */

/* Returns the size of a variable that the program declares, or 0 for any other value. */
static uint64_t variable_size(const struct checks *checks, LLVMValueRef object)
{
    if (LLVMIsAGlobalVariable(object) && ir_name_starts(object, USER_PREFIX))
        return LLVMABISizeOfType(checks->layout, LLVMGlobalGetValueType(object));
    if (!LLVMIsAAllocaInst(object) || !LLVMIsAConstantInt(LLVMGetOperand(object, 0)))
        return 0;
    return LLVMABISizeOfType(checks->layout, LLVMGetAllocatedType(object)) *
           LLVMConstIntGetZExtValue(LLVMGetOperand(object, 0));
}

/* Returns a variable's name as the source has it. In the IR a static variable is named FUNCTION.NAME, and
 * any variable may have suffixes that make it unique. */
static LLVMValueRef variable_name(struct checks *checks, LLVMValueRef variable)
{
    const char *name = ir_name(variable);
    if (!LLVMIsAAllocaInst(variable)) {
        name += strlen(USER_PREFIX);
        for (const char *dot; (dot = strchr(name, '.')) && !isdigit((unsigned char)dot[1]);)
            name = dot + 1;
    }
    return checks_name(checks, name, strcspn(name, "."));
}

static struct origin variable_origin(struct checks *checks, LLVMValueRef variable)
{
    return make_origin(checks, 0, variable_size(checks, variable), variable_name(checks, variable));
}

static void add_argument(struct checks *checks, LLVMValueRef load, uint32_t index)
{
    const struct kernel_description *kernel = checks->job->kernel;
    const struct argument_description *argument = &kernel->arguments[index];
    uint32_t slot = kernel->block_size - ((kernel->argument_count - index) * sizeof(struct check_argument));
    struct origin origin = unknown(checks);
    unsigned last_field = argument->kind == ARGUMENT_LOCAL ? ORIGIN_PLACE : ORIGIN_WRITABLE_SIZE;
    for (unsigned field = 0; field <= last_field; field++)
        origin.fields[field] = block_load(checks->builder, checks->i64, slot + (field * sizeof(uint64_t)));
    origin = choose(checks, LLVMBuildIsNotNull(checks->builder, checks->report, ""), origin, unknown(checks));
    origin.fields[ORIGIN_NAME] = checks_name(checks, argument->name, strlen(argument->name));
    ARRAY_PUSH(&checks->job->arena, checks->objects,
               (struct check_object){load, remember(checks, load, origin)});
}

static void add_local_variable(struct checks *checks, LLVMValueRef variable)
{
    struct origin origin = variable_origin(checks, variable);
    origin.fields[ORIGIN_PLACE] = LLVMBuildAdd(checks->builder, checks->shadow_offset,
                                               checks_i64(checks, checks->static_shadowed_size), "");
    checks->static_shadowed_size += round_up(variable_size(checks, variable), 1U << checks->granule_shift);
    ARRAY_PUSH(&checks->job->arena, checks->objects,
               (struct check_object){variable, remember(checks, variable, origin)});
}

void checks_list_objects(struct checks *checks)
{
    for (LLVMValueRef load = LLVMGetPreviousInstruction(checks->body_start); load;
         load = LLVMGetPreviousInstruction(load)) {
        int index = block_pointer_argument(checks->job, load);
        if (index >= 0)
            add_argument(checks, load, (uint32_t)index);
    }
    FOR_EACH_VARIABLE (variable, checks->job->ir)
        if (space_of(variable) == SPACE_LOCAL && variable_size(checks, variable))
            add_local_variable(checks, variable);
}

/* ---- Pointers ---- */

static LLVMValueRef address_of(struct checks *checks, LLVMValueRef pointer)
{
    LLVMTypeRef generic = LLVMPointerTypeInContext(checks->job->context, SPACE_GENERIC);
    return LLVMBuildPtrToInt(checks->builder, LLVMBuildPointerCast(checks->builder, pointer, generic, ""),
                             checks->i64, "");
}

/* Finds the origin of a pointer that cannot be traced, by its address. Where sub-buffers overlap, it takes
 * the largest. */
static struct origin look_up(struct checks *checks, LLVMValueRef pointer)
{
    LLVMBuilderRef builder = checks->builder;
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(pointer));
    LLVMValueRef address = address_of(checks, pointer), largest = checks_i64(checks, 0);
    struct origin origin = unknown(checks), null = make_origin(checks, 0, 0, NULL);
    null.fields[ORIGIN_OFFSET] = address;
    origin =
        choose(checks, LLVMBuildICmp(builder, LLVMIntULT, address, checks_i64(checks, NULL_PAGE_SIZE), ""),
               null, origin);

    for (size_t index = 0; index < checks->objects.count; index++) {
        struct check_object object = checks->objects.items[index];
        if (space_of(pointer) != SPACE_GENERIC && space_of(pointer) != space_of(object.pointer))
            continue;
        LLVMValueRef *offset = &object.origin.fields[ORIGIN_OFFSET], size = object.origin.fields[ORIGIN_SIZE];
        *offset = LLVMBuildAdd(builder, *offset,
                               LLVMBuildSub(builder, address, address_of(checks, object.pointer), ""), "");
        LLVMValueRef is_better = LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntULT, *offset, size, ""),
                                              LLVMBuildICmp(builder, LLVMIntSGT, size, largest, ""), "");
        largest = LLVMBuildSelect(builder, is_better, size, largest, "");
        origin = choose(checks, is_better, object.origin, origin);
    }
    return origin;
}

static bool is_program_scope_block(LLVMValueRef address)
{
    return ir_calls(address, "__weft_header_u64") && LLVMIsAConstantInt(LLVMGetOperand(address, 0)) &&
           LLVMConstIntGetZExtValue(LLVMGetOperand(address, 0)) == offsetof(struct launch_header, globals);
}

/* Finds the origin of a pointer that is made from an integer. A global one stays unchecked, because images
 * are reached that way too. */
static struct origin follow_integer(struct checks *checks, LLVMValueRef pointer)
{
    static const char name[] = "program-scope variables";
    if (is_program_scope_block(LLVMGetOperand(pointer, 0)))
        return make_origin(checks, 0, checks->job->module->globals_size,
                           checks_name(checks, name, strlen(name)));
    bool may_be_local = space_of(pointer) == SPACE_LOCAL || space_of(pointer) == SPACE_GENERIC;
    return may_be_local && LLVMIsAInstruction(pointer) ? look_up(checks, pointer) : unknown(checks);
}

static struct origin follow_offset(struct checks *checks, LLVMValueRef pointer)
{
    struct origin origin = checks_origin(checks, LLVMGetOperand(pointer, 0));
    LLVMPositionBuilderBefore(checks->builder, LLVMIsAInstruction(pointer) ? pointer : checks->body_start);
    LLVMValueRef distance = LLVMBuildSExtOrBitCast(
        checks->builder, llvm_ext_build_offset(checks->builder, pointer), checks->i64, "");
    origin.fields[ORIGIN_OFFSET] = LLVMBuildAdd(checks->builder, origin.fields[ORIGIN_OFFSET], distance, "");
    return origin;
}

static struct origin follow_select(struct checks *checks, LLVMValueRef select)
{
    struct origin first = checks_origin(checks, LLVMGetOperand(select, 1));
    struct origin second = checks_origin(checks, LLVMGetOperand(select, 2));
    LLVMPositionBuilderBefore(checks->builder, select);
    return choose(checks, LLVMGetOperand(select, 0), first, second);
}

/* If all incoming values derive from one variable or argument, only the offset needs a phi. */
static struct origin follow_phi(struct checks *checks, LLVMValueRef phi)
{
    LLVMValueRef object = llvm_ext_underlying_object(phi);
    bool is_fixed =
        object && (variable_size(checks, object) || block_pointer_argument(checks->job, object) >= 0);
    struct origin origin = is_fixed ? checks_origin(checks, object) : unknown(checks);
    unsigned field_count = is_fixed ? ORIGIN_OFFSET + 1 : ORIGIN_FIELD_COUNT;

    LLVMPositionBuilderBefore(checks->builder, phi);
    for (unsigned field = 0; field < field_count; field++)
        origin.fields[field] = LLVMBuildPhi(checks->builder, LLVMTypeOf(origin.fields[field]), "");
    remember(checks, phi, origin);
    for (unsigned way = 0; way < LLVMCountIncoming(phi); way++) {
        struct origin incoming = checks_origin(checks, LLVMGetIncomingValue(phi, way));
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, way);
        for (unsigned field = 0; field < field_count; field++)
            LLVMAddIncoming(origin.fields[field], &incoming.fields[field], &block, 1);
    }
    return origin;
}

static struct origin follow(struct checks *checks, LLVMValueRef pointer)
{
    if (variable_size(checks, pointer))
        return variable_origin(checks, pointer);
    if (LLVMIsNull(pointer) || LLVMIsUndef(pointer))
        return make_origin(checks, 0, 0, NULL);

    switch (LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer) : LLVMGetInstructionOpcode(pointer)) {
    case LLVMGetElementPtr: return follow_offset(checks, pointer);
    case LLVMAddrSpaceCast:
    case LLVMFreeze:        return checks_origin(checks, LLVMGetOperand(pointer, 0));
    case LLVMSelect:        return follow_select(checks, pointer);
    case LLVMPHI:           return follow_phi(checks, pointer);
    case LLVMIntToPtr:      return follow_integer(checks, pointer);
    case LLVMLoad:
    case LLVMExtractValue:
        return block_is_load(pointer, &(uint32_t){0}) ? unknown(checks) : look_up(checks, pointer);
    default: return unknown(checks);
    }
}

struct origin checks_origin(struct checks *checks, LLVMValueRef pointer)
{
    const struct origin *known = map_get(&checks->origins, pointer);
    return known ? *known : remember(checks, pointer, follow(checks, pointer));
}
