/* What the passes of this target share: walking the module, and building calls and casts. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/vulkan/vulkan.h"

enum { MOST_ARGUMENTS = 4 };

void vulkan_refuse(struct vulkan *vulkan, const char *format, ...)
{
    if (vulkan->has_failed)
        return;
    vulkan->has_failed = true;
    va_list arguments;
    va_start(arguments, format);
    bytes_print(vulkan->job->log, "error: kernel '%s' ", vulkan->job->kernel->name);
    bytes_print_list(vulkan->job->log, format, arguments);
    bytes_print(vulkan->job->log, "\n");
    va_end(arguments);
}

void vulkan_visit(struct vulkan *vulkan, void (*visit)(struct vulkan *, LLVMValueRef instruction))
{
    /* Splitting a block moves the instructions before the split, so the walk goes on in the same block. */
    FOR_EACH_FUNCTION (function, vulkan->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                LLVMPositionBuilderBefore(vulkan->builder, instruction);
                visit(vulkan, instruction);
            }
}

value_list vulkan_find(struct vulkan *vulkan, bool (*test)(LLVMValueRef instruction))
{
    value_list found = {0};
    FOR_EACH_FUNCTION (function, vulkan->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (test(instruction))
                    ARRAY_PUSH(vulkan->arena, found, instruction);
    return found;
}

LLVMValueRef vulkan_call(struct vulkan *vulkan, const char *name, bool is_pure, LLVMTypeRef result,
                         LLVMValueRef *arguments, unsigned count)
{
    static const char *const purity[] = {"memory", "nosync", "nounwind", "speculatable", "willreturn"};
    LLVMValueRef function = LLVMGetNamedFunction(vulkan->job->ir, name);
    if (!function) {
        LLVMTypeRef types[MOST_ARGUMENTS];
        for (unsigned i = 0; i < count; i++)
            types[i] = LLVMTypeOf(arguments[i]);
        function = LLVMAddFunction(vulkan->job->ir, name, LLVMFunctionType(result, types, count, false));
        for (size_t i = 0; is_pure && i < COUNT_OF(purity); i++)
            ir_add_attribute(function, LLVMAttributeFunctionIndex, purity[i], 0);
        if (!is_pure)
            ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
    }
    return LLVMBuildCall2(vulkan->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef vulkan_instruction(struct vulkan *vulkan, const char *prefix, unsigned number, bool is_pure,
                                LLVMTypeRef result, LLVMValueRef *arguments, unsigned count)
{
    char *type_name = LLVMPrintTypeToString(result);
    const char *name = arena_print(vulkan->arena, "%s%u.%s", prefix, number, type_name);
    LLVMDisposeMessage(type_name);
    return vulkan_call(vulkan, name, is_pure, result, arguments, count);
}

LLVMValueRef vulkan_input(struct vulkan *vulkan, SpvBuiltIn built_in, unsigned component)
{
    LLVMValueRef arguments[] = {vulkan_u32(vulkan, built_in), vulkan_u32(vulkan, component)};
    return vulkan_call(vulkan, VULKAN_INPUT, true, vulkan->i32, arguments, 2);
}

LLVMValueRef vulkan_pushed_address(struct vulkan *vulkan, unsigned first_word)
{
    LLVMValueRef words = LLVMGetPoison(LLVMVectorType(vulkan->i32, 2));
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef number = vulkan_u32(vulkan, first_word + i);
        LLVMValueRef word = vulkan_call(vulkan, VULKAN_PUSHED, true, vulkan->i32, &number, 1);
        words = LLVMBuildInsertElement(vulkan->builder, words, word, vulkan_u32(vulkan, i), "");
    }
    return LLVMBuildBitCast(vulkan->builder, words, vulkan->i64, "");
}

LLVMValueRef vulkan_has_tag(struct vulkan *vulkan, LLVMValueRef pointer, unsigned tag)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMValueRef address = LLVMBuildPtrToInt(builder, pointer, vulkan->i64, "");
    LLVMValueRef top = LLVMBuildLShr(builder, address, vulkan_u64(vulkan, TAG_SHIFT), "");
    return LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildTrunc(builder, top, vulkan->i32, ""),
                         vulkan_u32(vulkan, tag), "");
}

LLVMValueRef vulkan_advance(struct vulkan *vulkan, LLVMValueRef pointer, LLVMValueRef distance)
{
    return LLVMIsNull(distance) ? pointer
                                : LLVMBuildGEP2(vulkan->builder, vulkan->i8, pointer, &distance, 1, "");
}

/* Returns the integer type that corresponds to a pointer or a vector of pointers, or any other type itself.
 */
static LLVMTypeRef without_pointers(const struct vulkan *vulkan, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        return LLVMVectorType(without_pointers(vulkan, LLVMGetElementType(type)), LLVMGetVectorSize(type));
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? vulkan->i64 : type;
}

LLVMValueRef vulkan_reinterpret(struct vulkan *vulkan, LLVMValueRef value, LLVMTypeRef type)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMTypeRef from = without_pointers(vulkan, LLVMTypeOf(value)), to = without_pointers(vulkan, type);
    unsigned from_bits = LLVMSizeOfTypeInBits(vulkan->layout, from);
    unsigned to_bits = LLVMSizeOfTypeInBits(vulkan->layout, to);
    value = LLVMBuildPtrToInt(builder, value, from, "");
    if (from_bits != to_bits)
        value = LLVMBuildIntCast2(
            builder, LLVMBuildBitCast(builder, value, vulkan_integer_type(vulkan, from_bits), ""),
            vulkan_integer_type(vulkan, to_bits), false, "");
    return LLVMBuildIntToPtr(builder, LLVMBuildBitCast(builder, value, to, ""), type, "");
}

LLVMTypeRef vulkan_accessed_type(LLVMValueRef access)
{
    if (LLVMIsALoadInst(access))
        return LLVMTypeOf(access);
    return LLVMTypeOf(LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 0 : 1));
}

LLVMAtomicOrdering vulkan_ordering(LLVMValueRef atomic)
{
    if (!LLVMIsAAtomicCmpXchgInst(atomic))
        return MAX(LLVMGetOrdering(atomic), LLVMAtomicOrderingMonotonic);
    LLVMAtomicOrdering success = LLVMGetCmpXchgSuccessOrdering(atomic),
                       failure = LLVMGetCmpXchgFailureOrdering(atomic);
    return success == LLVMAtomicOrderingRelease && failure == LLVMAtomicOrderingAcquire
               ? LLVMAtomicOrderingAcquireRelease
               : MAX(success, failure);
}

bool vulkan_is_invariant(LLVMValueRef load)
{
    return !LLVMGetVolatile(load) && !LLVMIsAtomic(load) &&
           (ir_space_of(ir_accessed_pointer(load)) == SPACE_CONSTANT ||
            LLVMGetMetadata(load, ir_metadata_kind(load, "invariant.load")));
}

uint64_t vulkan_evaluate(struct vulkan *vulkan, LLVMValueRef constant, LLVMValueRef *variable)
{
    constant = llvm_ext_fold_constant(vulkan->job->ir, constant);
    *variable = LLVMIsAGlobalVariable(constant);
    if (LLVMIsAConstantInt(constant))
        return LLVMConstIntGetZExtValue(constant);
    if (*variable || LLVMIsUndef(constant) || LLVMIsNull(constant))
        return 0;
    if (!LLVMIsAConstantExpr(constant) || LLVMGetConstOpcode(constant) == LLVMExtractElement) {
        vulkan_refuse(vulkan, "has a constant that is computed from addresses, which Vulkan cannot hold");
        return 0;
    }

    int64_t offset = 0;
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    LLVMValueRef base = opcode == LLVMGetElementPtr
                            ? llvm_ext_strip_offsets(vulkan->job->ir, constant, &offset)
                            : LLVMGetOperand(constant, 0);
    LLVMValueRef other_variable = NULL;
    uint64_t first = base == constant ? 0 : vulkan_evaluate(vulkan, base, variable);
    uint64_t second = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMXor
                          ? vulkan_evaluate(vulkan, LLVMGetOperand(constant, 1), &other_variable)
                          : (uint64_t)offset;
    unsigned bits = LLVMSizeOfTypeInBits(vulkan->layout, LLVMTypeOf(constant));
    if (opcode == LLVMSub && *variable && other_variable)
        *variable = other_variable = NULL;
    if (base == constant || other_variable || (*variable && (bits < 64 || opcode == LLVMXor)))
        vulkan_refuse(vulkan, "has a constant that is computed from addresses, which Vulkan cannot hold");
    uint64_t result = opcode == LLVMSub   ? first - second
                      : opcode == LLVMXor ? first ^ second
                                          : first + second;
    return bits < 64 ? result & ((1ULL << bits) - 1) : result;
}
