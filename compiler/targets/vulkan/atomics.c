/* Leaves only the atomics that the device has: those on integers of 32 and 64 bits, and some additions of
 * floating-point numbers. The others become loops around a compare-and-exchange. An atomic on private memory
 * becomes plain accesses.
 *
 * Expects that no access is generic.
 *
 *     atomicrmw fmax ptr %p, float %x
 * becomes
 *     do old = found;  while ((found = cmpxchg %p, old, bits(maxnum(old, %x))) != old); */
#include "compiler/ir/cfg.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/vulkan/vulkan.h"

/* The word through which an atomic is done, and the place of the atomic's value in it. */
struct word {
    LLVMTypeRef type;
    LLVMValueRef pointer, shift;
};

static unsigned size_of(const struct vulkan *vulkan, LLVMValueRef atomic)
{
    return LLVMStoreSizeOfType(vulkan->layout, vulkan_accessed_type(atomic));
}

static struct word find_word(struct vulkan *vulkan, LLVMValueRef atomic, unsigned size)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMTypeRef type = vulkan_integer_type(vulkan, 8 * size);
    LLVMValueRef pointer = ir_accessed_pointer(atomic);
    if (size == size_of(vulkan, atomic))
        return (struct word){type, pointer, LLVMConstNull(type)};
    LLVMValueRef offset = LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, pointer, vulkan->i64, ""),
                                       vulkan_u64(vulkan, size - 1), "");
    return (struct word){
        type, vulkan_advance(vulkan, pointer, LLVMBuildNeg(builder, offset, "")),
        LLVMBuildShl(builder, LLVMBuildTrunc(builder, offset, type, ""), LLVMConstInt(type, 3, false), "")};
}

static LLVMTypeRef bits_type(const struct vulkan *vulkan, LLVMValueRef atomic)
{
    return vulkan_integer_type(vulkan, 8 * size_of(vulkan, atomic));
}

static LLVMValueRef extract(struct vulkan *vulkan, LLVMValueRef atomic, const struct word *word,
                            LLVMValueRef whole)
{
    LLVMValueRef bits =
        LLVMBuildTrunc(vulkan->builder, LLVMBuildLShr(vulkan->builder, whole, word->shift, ""),
                       bits_type(vulkan, atomic), "");
    return vulkan_reinterpret(vulkan, bits, vulkan_accessed_type(atomic));
}

static LLVMValueRef insert(struct vulkan *vulkan, LLVMValueRef atomic, const struct word *word,
                           LLVMValueRef whole, LLVMValueRef value)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMTypeRef bits = bits_type(vulkan, atomic);
    LLVMValueRef mask = LLVMBuildShl(builder, LLVMBuildZExt(builder, LLVMConstAllOnes(bits), word->type, ""),
                                     word->shift, "");
    value = LLVMBuildZExt(builder, vulkan_reinterpret(vulkan, value, bits), word->type, "");
    return LLVMBuildOr(builder, LLVMBuildAnd(builder, whole, LLVMBuildNot(builder, mask, ""), ""),
                       LLVMBuildShl(builder, value, word->shift, ""), "");
}

/* These return NULL or LLVMUnreachable for an operation of another kind. */
static const char *intrinsic_of(LLVMAtomicRMWBinOp operation)
{
    switch (operation) {
    case LLVMAtomicRMWBinOpMax:  return "llvm.smax";
    case LLVMAtomicRMWBinOpMin:  return "llvm.smin";
    case LLVMAtomicRMWBinOpUMax: return "llvm.umax";
    case LLVMAtomicRMWBinOpUMin: return "llvm.umin";
    case LLVMAtomicRMWBinOpFMax: return "llvm.maxnum";
    case LLVMAtomicRMWBinOpFMin: return "llvm.minnum";
    default:                     return NULL;
    }
}

static LLVMOpcode opcode_of(LLVMAtomicRMWBinOp operation)
{
    switch (operation) {
    case LLVMAtomicRMWBinOpAdd:  return LLVMAdd;
    case LLVMAtomicRMWBinOpSub:  return LLVMSub;
    case LLVMAtomicRMWBinOpAnd:
    case LLVMAtomicRMWBinOpNand: return LLVMAnd;
    case LLVMAtomicRMWBinOpOr:   return LLVMOr;
    case LLVMAtomicRMWBinOpXor:  return LLVMXor;
    case LLVMAtomicRMWBinOpFAdd: return LLVMFAdd;
    case LLVMAtomicRMWBinOpFSub: return LLVMFSub;
    default:                     return LLVMUnreachable;
    }
}

/* Builds the value that an atomic leaves in memory if it finds `old`. */
static LLVMValueRef updated(struct vulkan *vulkan, LLVMValueRef atomic, LLVMValueRef old)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMTypeRef type = LLVMTypeOf(old);
    if (LLVMIsAStoreInst(atomic))
        return LLVMGetOperand(atomic, 0);
    LLVMValueRef operand = LLVMGetOperand(atomic, 1);
    if (LLVMIsAAtomicCmpXchgInst(atomic))
        return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, old, operand, ""),
                               LLVMGetOperand(atomic, 2), old, "");

    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
    if (intrinsic_of(operation))
        return ir_call_intrinsic(builder, intrinsic_of(operation), &type, 1, (LLVMValueRef[]){old, operand},
                                 2);
    if (opcode_of(operation) == LLVMUnreachable) {
        if (operation != LLVMAtomicRMWBinOpXchg)
            vulkan_refuse(vulkan, "has an atomic operation that Vulkan devices do not have");
        return operand;
    }
    LLVMValueRef result = LLVMBuildBinOp(builder, opcode_of(operation), old, operand, "");
    return operation == LLVMAtomicRMWBinOpNand ? LLVMBuildNot(builder, result, "") : result;
}

static LLVMValueRef load_word(struct vulkan *vulkan, LLVMValueRef atomic, const struct word *word,
                              LLVMAtomicOrdering ordering)
{
    LLVMValueRef load = LLVMBuildLoad2(vulkan->builder, word->type, word->pointer, "");
    LLVMSetOrdering(load, ordering);
    LLVMSetAtomicSyncScopeID(load, LLVMGetAtomicSyncScopeID(atomic));
    return load;
}

/* Builds the loop that does what a writing atomic does, and returns the value that it found. */
static LLVMValueRef exchange_in_loop(struct vulkan *vulkan, LLVMValueRef atomic, const struct word *word)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMValueRef first = load_word(vulkan, atomic, word, LLVMAtomicOrderingMonotonic);
    LLVMBasicBlockRef before = cfg_split_before(atomic), after = LLVMGetInstructionParent(atomic);
    LLVMBasicBlockRef loop = LLVMInsertBasicBlockInContext(vulkan->job->context, after, "exchange");
    LLVMPositionBuilderAtEnd(builder, before);
    LLVMBuildBr(builder, loop);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef expected = LLVMBuildPhi(builder, word->type, ""),
                 old = extract(vulkan, atomic, word, expected);
    LLVMValueRef exchange = LLVMBuildAtomicCmpXchgSyncScope(
        builder, word->pointer, expected,
        insert(vulkan, atomic, word, expected, updated(vulkan, atomic, old)), vulkan_ordering(atomic),
        LLVMAtomicOrderingMonotonic, LLVMGetAtomicSyncScopeID(atomic));
    LLVMValueRef found = LLVMBuildExtractValue(builder, exchange, 0, "");
    LLVMBuildCondBr(builder, LLVMBuildExtractValue(builder, exchange, 1, ""), after, loop);
    LLVMAddIncoming(expected, (LLVMValueRef[]){first, found}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMPositionBuilderBefore(builder, atomic);
    return old;
}

void vulkan_widen_atomic(struct vulkan *vulkan, LLVMValueRef atomic, unsigned size)
{
    LLVMBuilderRef builder = vulkan->builder;
    LLVMPositionBuilderBefore(builder, atomic);
    struct word word = find_word(vulkan, atomic, size);
    LLVMValueRef old =
        LLVMIsALoadInst(atomic)
            ? extract(vulkan, atomic, &word, load_word(vulkan, atomic, &word, vulkan_ordering(atomic)))
            : exchange_in_loop(vulkan, atomic, &word);
    if (LLVMIsAAtomicCmpXchgInst(atomic)) {
        LLVMValueRef is_equal = LLVMBuildICmp(builder, LLVMIntEQ, old, LLVMGetOperand(atomic, 1), "");
        old = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
        old = LLVMBuildInsertValue(builder, old, is_equal, 1, "");
    }
    if (!LLVMIsAStoreInst(atomic))
        LLVMReplaceAllUsesWith(atomic, old);
    LLVMInstructionEraseFromParent(atomic);
}

/* Without an explicit layout, local memory has only integer elements. */
static bool has_float_add(const struct vulkan *vulkan, LLVMTypeKind kind, bool is_local)
{
    if (kind == LLVMFloatTypeKind)
        return vulkan_has(vulkan, is_local ? VULKAN_LOCAL_FLOAT32_ADD | VULKAN_LOCAL_LAYOUT
                                           : VULKAN_GLOBAL_FLOAT32_ADD);
    return kind == LLVMDoubleTypeKind &&
           vulkan_has(vulkan,
                      is_local ? VULKAN_LOCAL_FLOAT64_ADD | VULKAN_LOCAL_LAYOUT : VULKAN_GLOBAL_FLOAT64_ADD);
}

static bool is_integer_instruction(const struct vulkan *vulkan, LLVMValueRef atomic)
{
    LLVMTypeKind kind = LLVMGetTypeKind(vulkan_accessed_type(atomic));
    LLVMAtomicRMWBinOp operation =
        LLVMIsAAtomicRMWInst(atomic) ? LLVMGetAtomicRMWBinOp(atomic) : LLVMAtomicRMWBinOpXchg;
    return kind == LLVMIntegerTypeKind && size_of(vulkan, atomic) >= sizeof(uint32_t) &&
           operation != LLVMAtomicRMWBinOpNand && operation <= LLVMAtomicRMWBinOpUMin;
}

static void lower(struct vulkan *vulkan, LLVMValueRef atomic)
{
    if (!ir_accessed_pointer(atomic) || !LLVMIsAtomic(atomic))
        return;
    unsigned space = ir_space_of(ir_accessed_pointer(atomic)), size = size_of(vulkan, atomic);
    bool is_local = space == SPACE_LOCAL;
    if (space == SPACE_PRIVATE) {
        llvm_ext_make_plain(atomic);
        return;
    }
    if (LLVMIsAAtomicRMWInst(atomic) && LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpFAdd &&
        has_float_add(vulkan, kind_of(atomic), is_local))
        return;
    if (size > sizeof(uint64_t) ||
        (size == sizeof(uint64_t) &&
         !vulkan_has(vulkan, is_local ? VULKAN_LOCAL_INT64_ATOMICS : VULKAN_GLOBAL_INT64_ATOMICS)))
        vulkan_refuse(vulkan, "has a %u-bit atomic on %s memory, which this device does not have", 8 * size,
                      is_local ? "local" : "global");
    else if (!is_integer_instruction(vulkan, atomic))
        vulkan_widen_atomic(vulkan, atomic, MAX(size, sizeof(uint32_t)));
}

void vulkan_lower_atomics(struct vulkan *vulkan)
{
    vulkan_visit(vulkan, lower);
}
