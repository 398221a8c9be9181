/* Guards each memory access so that it happens only inside its object, and records accesses to local
 * memory in the shadow memory.
 *
 *     %x = load float, ptr %p      =>      if (%p.offset < %p.size - 3) %x = load float, ptr %p
 *                                          else { report; %x = 0 } */
#include "compiler/checks/checks.h"

#include "compiler/ir/llvm_ext.h"

enum { LARGEST_GRANULE = 16 };

struct access {
    LLVMValueRef pointer;
    LLVMValueRef length; /* an integer */
    unsigned alignment;
    unsigned kind; /* enum check_access */
};

struct accesses {
    struct access items[2];
    unsigned count;
};

static struct accesses single(const struct checks *checks, LLVMValueRef instruction, unsigned pointer,
                              LLVMValueRef value, unsigned kind)
{
    LLVMValueRef length = checks_i64(checks, LLVMStoreSizeOfType(checks->layout, LLVMTypeOf(value)));
    kind |= LLVMIsAtomic(instruction) ? CHECK_IS_ATOMIC : 0;
    return (struct accesses){
        {{LLVMGetOperand(instruction, pointer), length, LLVMGetAlignment(instruction), kind}}, 1};
}

static struct access copy_side(LLVMValueRef call, unsigned index, unsigned kind)
{
    LLVMAttributeRef aligned = LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));
    return (struct access){LLVMGetOperand(call, index), LLVMGetOperand(call, 2),
                           aligned ? (unsigned)LLVMGetEnumAttributeValue(aligned) : 1, kind | CHECK_IS_COPY};
}

static struct accesses accesses_of(const struct checks *checks, LLVMValueRef instruction)
{
    if (LLVMIsAMemSetInst(instruction))
        return (struct accesses){{copy_side(instruction, 0, CHECK_WRITES)}, 1};
    if (LLVMIsAMemIntrinsic(instruction))
        return (struct accesses){
            {copy_side(instruction, 1, CHECK_READS), copy_side(instruction, 0, CHECK_WRITES)}, 2};

    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:  return single(checks, instruction, 0, instruction, CHECK_READS);
    case LLVMStore: return single(checks, instruction, 1, LLVMGetOperand(instruction, 0), CHECK_WRITES);
    case LLVMAtomicCmpXchg:
        return single(checks, instruction, 0, LLVMGetOperand(instruction, 1), CHECK_READS | CHECK_WRITES);
    case LLVMAtomicRMW:
        return single(checks, instruction, 0, instruction,
                      LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg
                          ? CHECK_WRITES
                          : CHECK_READS | CHECK_WRITES);
    default: return (struct accesses){0};
    }
}

/* ---- Local memory ---- */

static bool may_be_local(LLVMValueRef pointer)
{
    LLVMValueRef object = llvm_ext_underlying_object(pointer);
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(object ? object : pointer));
    if (object && (LLVMIsAAllocaInst(object) || LLVMIsAArgument(object) || LLVMIsACallInst(object)))
        return false;
    return space == SPACE_LOCAL || space == SPACE_GENERIC;
}

/* Whether an access could implement a lock or a flag. The shadow memory does not model the order that
 * those give, so races are not reported in a kernel that has one. */
static bool synchronizes(LLVMValueRef instruction, struct access access)
{
    if (LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetCmpXchgSuccessOrdering(instruction) != LLVMAtomicOrderingMonotonic;
    return (access.kind & CHECK_IS_ATOMIC) && (~access.kind & (CHECK_READS | CHECK_WRITES)) &&
           LLVMGetOrdering(instruction) != LLVMAtomicOrderingMonotonic;
}

bool checks_survey_local_memory(struct checks *checks, const LLVMValueRef *instructions, size_t count)
{
    uint64_t sizes = LARGEST_GRANULE;
    bool is_used = false;
    checks->finds_races = true;
    for (size_t position = 0; position < count; position++) {
        struct accesses accesses = accesses_of(checks, instructions[position]);
        for (const struct access *access = accesses.items; access < accesses.items + accesses.count;
             access++) {
            if (!may_be_local(access->pointer))
                continue;
            is_used = true;
            sizes |= access->alignment |
                     (LLVMIsAConstantInt(access->length) ? LLVMConstIntGetZExtValue(access->length) : 1);
            checks->finds_races &= !synchronizes(instructions[position], *access);
        }
    }
    checks->granule_shift = (unsigned)__builtin_ctzll(sizes);
    return is_used;
}

/* Builds a hash of the value of a plain store. Other accesses get 0. */
static LLVMValueRef stored_value(struct checks *checks, LLVMValueRef instruction)
{
    LLVMValueRef value =
        LLVMIsAStoreInst(instruction) && !LLVMIsAtomic(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    LLVMTypeKind kind = value ? LLVMGetTypeKind(LLVMTypeOf(value)) : LLVMVoidTypeKind;
    if (!value || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind)
        return checks_i64(checks, 0);

    LLVMBuilderRef builder = checks->builder;
    unsigned count = kind == LLVMVectorTypeKind ? LLVMGetVectorSize(LLVMTypeOf(value)) : 1;
    LLVMValueRef hash = checks_i64(checks, 1);
    for (unsigned index = 0; index < count; index++) {
        LLVMValueRef part = kind == LLVMVectorTypeKind
                                ? LLVMBuildExtractElement(builder, value, checks_i32(checks, index), "")
                                : value;
        LLVMTypeRef bits = LLVMIntTypeInContext(
            checks->job->context, (unsigned)LLVMSizeOfTypeInBits(checks->layout, LLVMTypeOf(part)));
        part = kind == LLVMPointerTypeKind ? LLVMBuildPtrToInt(builder, part, bits, "")
                                           : LLVMBuildBitCast(builder, part, bits, "");
        part = LLVMBuildIntCast2(builder, LLVMBuildFreeze(builder, part, ""), checks->i64, false, "");
        hash = LLVMBuildAdd(builder, LLVMBuildMul(builder, hash, checks_i64(checks, 0x100000001B3), ""), part,
                            "");
    }
    return hash;
}

static void record_local_access(struct checks *checks, LLVMValueRef instruction, struct access access)
{
    struct origin origin = checks_origin(checks, access.pointer);
    LLVMPositionBuilderBefore(checks->builder, instruction);
    CHECKS_CALL(checks, "__weft_check_local", checks_site(checks, instruction, access.kind),
                origin.fields[ORIGIN_NAME], origin.fields[ORIGIN_OFFSET], origin.fields[ORIGIN_SIZE],
                origin.fields[ORIGIN_PLACE],
                LLVMBuildZExtOrBitCast(checks->builder, access.length, checks->i64, ""),
                checks_i32(checks, access.kind), checks_i32(checks, LLVMGetDebugLocLine(instruction)),
                stored_value(checks, instruction), checks_i32(checks, checks->finds_races));
}

/* ---- Bounds ---- */

static LLVMValueRef is_inside(struct checks *checks, LLVMValueRef offset, LLVMValueRef length,
                              LLVMValueRef size)
{
    LLVMBuilderRef builder = checks->builder;
    LLVMValueRef last = LLVMBuildSub(builder, length, checks_i64(checks, 1), "");
    LLVMValueRef limit = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, last, size, ""),
                                         LLVMBuildSub(builder, size, last, ""), checks_i64(checks, 0), "");
    return LLVMBuildOr(builder, LLVMBuildICmp(builder, LLVMIntULT, offset, limit, ""),
                       LLVMBuildIsNull(builder, length, ""), "");
}

static void guard(struct checks *checks, LLVMValueRef instruction, struct access access)
{
    struct origin origin = checks_origin(checks, access.pointer);
    LLVMValueRef size = origin.fields[access.kind & CHECK_WRITES ? ORIGIN_WRITABLE_SIZE : ORIGIN_SIZE];
    if (size == checks_i64(checks, CHECK_UNKNOWN_SIZE))
        return;

    LLVMPositionBuilderBefore(checks->builder, instruction);
    LLVMValueRef offset = origin.fields[ORIGIN_OFFSET];
    LLVMValueRef length = LLVMBuildZExtOrBitCast(checks->builder, access.length, checks->i64, "");
    LLVMValueRef is_allowed = is_inside(checks, offset, length, size);
    if (is_allowed == LLVMConstAllOnes(LLVMTypeOf(is_allowed)))
        return;

    LLVMPositionBuilderBefore(checks->builder, llvm_ext_guard(instruction, is_allowed));
    if (map_get(&checks->origins, instruction) && LLVMGetFirstUse(instruction))
        map_put(&checks->origins, LLVMGetUser(LLVMGetFirstUse(instruction)),
                map_get(&checks->origins, instruction));
    CHECKS_CALL(checks, "__weft_check_report", checks_site(checks, instruction, access.kind),
                checks_i32(checks, CHECK_OUTSIDE), origin.fields[ORIGIN_NAME], offset,
                origin.fields[ORIGIN_SIZE], length);
}

void checks_follow_access(struct checks *checks, LLVMValueRef instruction)
{
    struct accesses accesses = accesses_of(checks, instruction);
    for (unsigned index = 0; index < accesses.count; index++)
        checks_origin(checks, accesses.items[index].pointer);
}

void checks_guard_access(struct checks *checks, LLVMValueRef instruction)
{
    struct accesses accesses = accesses_of(checks, instruction);
    for (unsigned index = 0; index < accesses.count; index++)
        guard(checks, instruction, accesses.items[index]);
    for (unsigned index = 0; checks->shadows_groups && index < accesses.count; index++)
        if (may_be_local(accesses.items[index].pointer))
            record_local_access(checks, instruction, accesses.items[index]);
}
