/* Replaces each variadic call of printf by a call of a built-in that takes the arguments in memory.
 *
 * Expects the built-ins not to be linked yet. The arguments are stored in the layout of
 * compiler/abi/printf_record.h.
 *
 *     call i32 (...) @printf(%format, i32 %n)   =>   store {kind, sizes, %n} into %arguments
 *                                                    call i32 @__weft_printf(%format, ptr %arguments, i32 16)
 */
#include "compiler/passes/passes.h"

#include "compiler/abi/printf_record.h"
#include "compiler/ir/ir.h"

#include <string.h>

/* Describes an argument of this type. One that no conversion can print, such as a structure, gets no
 * elements. */
static struct printf_argument describe(LLVMTargetDataRef layout, LLVMTypeRef type)
{
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMTypeRef element = is_vector ? LLVMGetElementType(type) : type;
    struct printf_argument argument = {.element_size = (uint8_t)LLVMStoreSizeOfType(layout, element),
                                       .element_count = is_vector ? (uint8_t)LLVMGetVectorSize(type) : 1};
    switch (LLVMGetTypeKind(element)) {
    case LLVMIntegerTypeKind: argument.kind = PRINTF_INTEGER; break;
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:  argument.kind = PRINTF_FLOAT; break;
    case LLVMPointerTypeKind:
        argument.kind =
            LLVMGetPointerAddressSpace(element) == SPACE_CONSTANT ? PRINTF_CONSTANT_POINTER : PRINTF_POINTER;
        break;
    default: argument.element_count = 0;
    }
    uint64_t elements_size = argument.element_count ? LLVMStoreSizeOfType(layout, type) : 0;
    argument.size = (uint32_t)(sizeof argument + round_up(elements_size, PRINTF_ALIGNMENT));
    return argument;
}

static uint32_t arguments_size(LLVMTargetDataRef layout, LLVMValueRef call)
{
    uint32_t size = 0;
    for (unsigned index = 1; index < LLVMGetNumArgOperands(call); index++)
        size += describe(layout, LLVMTypeOf(LLVMGetOperand(call, index))).size;
    return size;
}

static void store_at(LLVMBuilderRef builder, LLVMValueRef area, uint64_t offset, LLVMValueRef value)
{
    LLVMContextRef context = LLVMGetValueContext(area);
    LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), offset, false);
    LLVMValueRef address =
        LLVMBuildInBoundsGEP2(builder, LLVMInt8TypeInContext(context), area, &index, 1, "");
    LLVMSetAlignment(LLVMBuildStore(builder, value, address), PRINTF_ALIGNMENT);
}

static LLVMValueRef storable(struct job *job, LLVMBuilderRef builder, LLVMValueRef value,
                             enum printf_kind kind)
{
    if (kind == PRINTF_POINTER)
        value =
            LLVMBuildPointerCast(builder, value, LLVMPointerTypeInContext(job->context, SPACE_GENERIC), "");
    if (kind == PRINTF_POINTER || kind == PRINTF_CONSTANT_POINTER)
        value = LLVMBuildPtrToInt(builder, value, LLVMInt64TypeInContext(job->context), "");
    return value;
}

static void lower_call(struct job *job, LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef area)
{
    uint32_t offset = 0;
    LLVMPositionBuilderBefore(builder, call);
    for (unsigned index = 1; index < LLVMGetNumArgOperands(call); index++) {
        LLVMValueRef value = LLVMGetOperand(call, index);
        struct printf_argument argument = describe(LLVMGetModuleDataLayout(job->ir), LLVMTypeOf(value));
        uint64_t bits = 0;
        memcpy(&bits, &argument, sizeof argument);
        store_at(builder, area, offset, LLVMConstInt(LLVMInt64TypeInContext(job->context), bits, false));
        if (argument.element_count)
            store_at(builder, area, offset + sizeof argument, storable(job, builder, value, argument.kind));
        offset += argument.size;
    }

    LLVMTypeRef integer = LLVMInt32TypeInContext(job->context);
    LLVMTypeRef types[] = {LLVMPointerTypeInContext(job->context, SPACE_CONSTANT), LLVMTypeOf(area), integer};
    LLVMValueRef operands[] = {LLVMBuildPointerCast(builder, LLVMGetOperand(call, 0), types[0], ""), area,
                               LLVMConstInt(integer, offset, false)};
    LLVMTypeRef type = LLVMFunctionType(integer, types, COUNT_OF(types), false);
    LLVMValueRef built_in = LLVMGetOrInsertFunction(job->ir, "__weft_printf", strlen("__weft_printf"), type);
    ir_replace(call, LLVMBuildCall2(builder, type, built_in, operands, COUNT_OF(operands), ""));
}

/* Lowers the calls in one function, which share one private array for their arguments. */
static void lower_calls(struct job *job, LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef variadic)
{
    ARRAY(LLVMValueRef) calls = {0};
    uint32_t size = PRINTF_ALIGNMENT;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (ir_callee(instruction) != variadic)
                continue;
            ARRAY_PUSH(&job->arena, calls, instruction);
            size = MAX(size, arguments_size(LLVMGetModuleDataLayout(job->ir), instruction));
        }
    }
    if (!calls.count)
        return;

    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMTypeRef type = LLVMArrayType2(LLVMInt64TypeInContext(job->context), size / sizeof(uint64_t));
    LLVMValueRef area = LLVMBuildAlloca(builder, type, "arguments");
    for (size_t index = 0; index < calls.count; index++)
        lower_call(job, builder, calls.items[index], area);
}

void pass_lower_printf(struct job *job)
{
    LLVMValueRef variadic = LLVMGetNamedFunction(job->ir, "printf");
    if (!variadic)
        return;

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir)
        lower_calls(job, builder, function, variadic);
    LLVMDisposeBuilder(builder);
}
