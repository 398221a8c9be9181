/* Expands the operations that move more than one value: llvm.memcpy, llvm.memmove, llvm.memset, and loads and
 * stores of structures and arrays. Afterwards memory is accessed only as scalars and vectors, which are as
 * wide as the alignment allows.
 *
 *     call void @llvm.memcpy(ptr align 16 %to, ptr align 16 %from, i64 20)
 * becomes
 *     store <4 x i32> (load %from), %to;  store i32 (load %from + 16), %to + 16 */
#include "compiler/ir/cfg.h"
#include "compiler/targets/vulkan/vulkan.h"

enum { MOST_UNROLLED_PIECES = 32 };

struct copy {
    struct vulkan *vulkan;
    LLVMValueRef call, to, from; /* `from` is NULL for a memset */
    LLVMValueRef word;           /* of a memset: its byte, four times */
    unsigned alignment;          /* of both pointers */
    bool is_volatile;
};

static LLVMValueRef with_attributes(LLVMValueRef access, unsigned alignment, bool is_volatile)
{
    LLVMSetAlignment(access, alignment);
    LLVMSetVolatile(access, is_volatile);
    return access;
}

static LLVMTypeRef piece_type(const struct vulkan *vulkan, unsigned size)
{
    return size > 4 ? LLVMVectorType(vulkan->i32, size / 4) : vulkan_integer_type(vulkan, 8 * size);
}

static LLVMValueRef read_piece(const struct copy *copy, LLVMValueRef offset, unsigned size)
{
    struct vulkan *vulkan = copy->vulkan;
    LLVMTypeRef type = piece_type(vulkan, size);
    if (copy->from)
        return with_attributes(
            LLVMBuildLoad2(vulkan->builder, type, vulkan_advance(vulkan, copy->from, offset), ""), size,
            copy->is_volatile);
    if (size <= 4)
        return LLVMBuildTrunc(vulkan->builder, copy->word, type, "");
    LLVMValueRef words = LLVMGetPoison(type);
    for (unsigned i = 0; i < size / 4; i++)
        words = LLVMBuildInsertElement(vulkan->builder, words, copy->word, vulkan_u32(vulkan, i), "");
    return words;
}

static void write_piece(const struct copy *copy, LLVMValueRef offset, LLVMValueRef piece)
{
    struct vulkan *vulkan = copy->vulkan;
    with_attributes(LLVMBuildStore(vulkan->builder, piece, vulkan_advance(vulkan, copy->to, offset)),
                    LLVMStoreSizeOfType(vulkan->layout, LLVMTypeOf(piece)), copy->is_volatile);
}

/* Copies the bytes from `start` to `end`. All are read before any is written, so the two sides may overlap.
 */
static void copy_unrolled(const struct copy *copy, uint64_t start, uint64_t end)
{
    struct vulkan *vulkan = copy->vulkan;
    value_list pieces = {0};
    for (uint64_t offset = start, size = copy->alignment; offset < end; offset += size) {
        while (size > end - offset)
            size /= 2;
        ARRAY_PUSH(vulkan->arena, pieces, read_piece(copy, vulkan_u64(vulkan, offset), size));
    }
    for (size_t i = 0; i < pieces.count; i++) {
        write_piece(copy, vulkan_u64(vulkan, start), pieces.items[i]);
        start += LLVMStoreSizeOfType(vulkan->layout, LLVMTypeOf(pieces.items[i]));
    }
}

/* Copies the pieces of `size` bytes whose numbers go from `first` up to `end`. If `backwards` is not NULL, it
 * tells whether to start with the last piece, and `first` is zero. */
static void copy_in_loop(const struct copy *copy, LLVMValueRef first, LLVMValueRef end, unsigned size,
                         LLVMValueRef backwards)
{
    struct vulkan *vulkan = copy->vulkan;
    LLVMBuilderRef builder = vulkan->builder;
    LLVMBasicBlockRef before = cfg_split_before(copy->call), after = LLVMGetInstructionParent(copy->call);
    LLVMBasicBlockRef loop = LLVMInsertBasicBlockInContext(vulkan->job->context, after, "copy");
    LLVMPositionBuilderAtEnd(builder, before);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, first, end, ""), loop, after);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef count = LLVMBuildPhi(builder, LLVMTypeOf(end), "");
    LLVMValueRef next = LLVMBuildAdd(builder, count, constant_like(count, 1), "");
    LLVMValueRef number =
        backwards ? LLVMBuildSelect(builder, backwards, LLVMBuildSub(builder, end, next, ""), count, "")
                  : count;
    LLVMValueRef offset =
        LLVMBuildMul(builder, LLVMBuildZExt(builder, number, vulkan->i64, ""), vulkan_u64(vulkan, size), "");
    write_piece(copy, offset, read_piece(copy, offset, size));
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, end, ""), loop, after);
    LLVMAddIncoming(count, (LLVMValueRef[]){first, next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMPositionBuilderBefore(builder, copy->call);
}

static unsigned argument_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));
    return alignment ? MIN(LLVMGetEnumAttributeValue(alignment), WIDEST_ACCESS) : 1;
}

static void expand_intrinsic(struct vulkan *vulkan, LLVMValueRef call)
{
    LLVMBuilderRef builder = vulkan->builder;
    struct copy copy = {vulkan, call, LLVMGetOperand(call, 0), .alignment = argument_alignment(call, 0),
                        .is_volatile = !LLVMIsNull(LLVMGetOperand(call, 3))};
    LLVMValueRef source = LLVMGetOperand(call, 1), size = LLVMGetOperand(call, 2);
    if (kind_of(source) == LLVMPointerTypeKind) {
        copy.from = source;
        copy.alignment = MIN(copy.alignment, argument_alignment(call, 1));
    } else {
        copy.word = LLVMBuildMul(builder, LLVMBuildZExt(builder, source, vulkan->i32, ""),
                                 vulkan_u32(vulkan, 0x01010101), "");
    }

    bool is_known = LLVMIsAConstantInt(size), may_overlap = LLVMIsAMemMoveInst(call);
    uint64_t bytes = is_known ? LLVMConstIntGetZExtValue(size) : 1;
    if (is_known && bytes <= (uint64_t)MOST_UNROLLED_PIECES * copy.alignment) {
        copy_unrolled(&copy, 0, bytes);
        return;
    }
    if (is_known && bytes <= UINT32_MAX)
        size = vulkan_u32(vulkan, bytes);
    unsigned step = may_overlap ? alignment_at(copy.alignment, bytes) : copy.alignment;
    LLVMValueRef backwards =
        may_overlap ? LLVMBuildICmp(builder, LLVMIntUGT, LLVMBuildPtrToInt(builder, copy.to, vulkan->i64, ""),
                                    LLVMBuildPtrToInt(builder, copy.from, vulkan->i64, ""), "")
                    : NULL;
    LLVMValueRef steps = LLVMBuildUDiv(builder, size, constant_like(size, step), "");
    copy_in_loop(&copy, constant_like(size, 0), steps, step, backwards);
    if (is_known)
        copy_unrolled(&copy, bytes - bytes % step, bytes);
    else if (step > 1)
        copy_in_loop(&copy, LLVMBuildMul(builder, steps, constant_like(size, step), ""), size, 1, NULL);
}

/* ---- Structures and arrays ---- */

static bool is_aggregate(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

/* Does what `access` does for its part that has this type and offset. A load returns the part, and a store
 * gets it as `value`. */
static LLVMValueRef access_part(struct vulkan *vulkan, LLVMValueRef access, LLVMTypeRef type, uint64_t offset,
                                LLVMValueRef value)
{
    LLVMBuilderRef builder = vulkan->builder;
    if (!is_aggregate(type)) {
        LLVMValueRef pointer =
            vulkan_advance(vulkan, ir_accessed_pointer(access), vulkan_u64(vulkan, offset));
        return with_attributes(value ? LLVMBuildStore(builder, value, pointer)
                                     : LLVMBuildLoad2(builder, type, pointer, ""),
                               alignment_at(LLVMGetAlignment(access), offset), LLVMGetVolatile(access));
    }
    bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    uint64_t count = is_array ? LLVMGetArrayLength2(type) : LLVMCountStructElementTypes(type);
    LLVMValueRef whole = LLVMGetPoison(type);
    for (uint64_t i = 0; i < count; i++) {
        LLVMTypeRef member = is_array ? LLVMGetElementType(type) : LLVMStructGetTypeAtIndex(type, i);
        uint64_t distance = is_array ? i * LLVMABISizeOfType(vulkan->layout, member)
                                     : LLVMOffsetOfElement(vulkan->layout, type, i);
        LLVMValueRef part = access_part(vulkan, access, member, offset + distance,
                                        value ? LLVMBuildExtractValue(builder, value, i, "") : NULL);
        if (!value)
            whole = LLVMBuildInsertValue(builder, whole, part, i, "");
    }
    return whole;
}

static void expand(struct vulkan *vulkan, LLVMValueRef instruction)
{
    if (LLVMIsAMemIntrinsic(instruction)) {
        expand_intrinsic(vulkan, instruction);
        LLVMInstructionEraseFromParent(instruction);
    } else if (LLVMIsALoadInst(instruction) && is_aggregate(LLVMTypeOf(instruction))) {
        ir_replace(instruction, access_part(vulkan, instruction, LLVMTypeOf(instruction), 0, NULL));
    } else if (LLVMIsAStoreInst(instruction) && is_aggregate(vulkan_accessed_type(instruction))) {
        access_part(vulkan, instruction, vulkan_accessed_type(instruction), 0,
                    LLVMGetOperand(instruction, 0));
        LLVMInstructionEraseFromParent(instruction);
    }
}

void vulkan_expand_copies(struct vulkan *vulkan)
{
    vulkan_visit(vulkan, expand);
}
