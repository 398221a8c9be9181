/* Turns masked loads and stores, gathers and scatters into SVE's instructions, a register at a time. For
 * vectors of a fixed length the back end would use those only in part, and with 128-bit registers it would
 * branch for each lane.
 *
 * Expects finished IR for a target with SVE. An element may lie in a wider lane of its register, the
 * *container*, as the bytes of a gather with 32-bit offsets do.
 *
 *     masked.gather.v4f32(getelementptr float, ptr %p, <4 x i64> (sext %i), %mask)
 *         =>    masked.gather.nxv4i32(getelementptr i32, ptr %p, <vscale x 4 x i32> %i, %predicate) */
#include "compiler/targets/aarch64/registers.h"

struct masked_access {
    LLVMValueRef call, pointer, mask;
    LLVMValueRef stored; /* NULL for a load */
    LLVMTypeRef type;
    unsigned element_bits, container_bits;
    /* The addresses of a gather or a scatter are base + offsets * scale. Without a base they are `offsets`.
     */
    LLVMValueRef base, offsets;
    unsigned scale;
    bool has_signed_offsets;
};

static bool is_scattered(const struct masked_access *access)
{
    return type_is(LLVMTypeOf(access->pointer), LLVMVectorTypeKind);
}

static unsigned piece_length(const struct lowering *lowering, const struct masked_access *access)
{
    return lowering->job->target->vector_bits / access->container_bits;
}

/* Finds a scalar base and offsets that the instruction can scale, which is by 1 or by the element's size. */
static void find_offsets(struct lowering *lowering, struct masked_access *access)
{
    LLVMValueRef step = access->pointer;
    access->scale = 1;
    if (LLVMIsAGetElementPtrInst(step) && LLVMGetNumOperands(step) == 2 &&
        !type_is(LLVMTypeOf(LLVMGetOperand(step, 0)), LLVMVectorTypeKind)) {
        uint64_t scale =
            LLVMABISizeOfType(LLVMGetModuleDataLayout(lowering->job->ir), LLVMGetGEPSourceElementType(step));
        if (scale == 1 || 8 * scale == access->element_bits) {
            access->base = LLVMGetOperand(step, 0);
            access->offsets = LLVMGetOperand(step, 1);
            access->scale = scale;
        }
    }
    LLVMValueRef offsets = access->base ? access->offsets : access->pointer;
    bool is_extended = LLVMIsASExtInst(offsets) || LLVMIsAZExtInst(offsets);
    access->has_signed_offsets = !LLVMIsAZExtInst(offsets);
    offsets = is_extended ? LLVMGetOperand(offsets, 0) : offsets;
    bool is_narrow = lowering_element_bits(lowering, LLVMTypeOf(offsets)) <= 32 && access->element_bits <= 32;
    access->container_bits = is_narrow ? 32 : 64;
    LLVMTypeRef type =
        LLVMVectorType(lowering_integer(lowering, access->container_bits), type_length(access->type));
    access->offsets =
        access->base ? LLVMBuildIntCast2(lowering->builder, offsets, type, access->has_signed_offsets, "")
                     : lowering_cast(lowering, offsets, type);
}

static struct masked_access describe(struct lowering *lowering, LLVMValueRef call)
{
    bool is_store = type_is(LLVMTypeOf(call), LLVMVoidTypeKind);
    struct masked_access access = {call, LLVMGetOperand(call, is_store), LLVMGetOperand(call, is_store + 1),
                                   .stored = is_store ? LLVMGetOperand(call, 0) : NULL};
    access.type = LLVMTypeOf(is_store ? access.stored : call);
    access.element_bits = lowering_element_bits(lowering, access.type);
    unsigned room = lowering->job->target->vector_bits / power_of_two_ceiling(type_length(access.type));
    access.container_bits = MAX(access.element_bits, MIN(room, 64));
    if (is_scattered(&access))
        find_offsets(lowering, &access);
    return access;
}

static LLVMValueRef scalable_piece(struct lowering *lowering, const struct masked_access *access,
                                   LLVMValueRef vector, unsigned first)
{
    return registers_to_scalable(lowering,
                                 registers_slice(lowering, vector, first, piece_length(lowering, access)));
}

/* `lanes` is the mask as integers. The lanes past its end are switched off. */
static LLVMValueRef build_predicate(struct lowering *lowering, const struct masked_access *access,
                                    LLVMValueRef lanes, unsigned first)
{
    unsigned length = piece_length(lowering, access), total = type_length(access->type);
    LLVMTypeRef type = registers_scalable_type(lowering, lowering_integer(lowering, 1), length);
    LLVMValueRef all = LLVMConstAllOnes(type);
    if (first + length > total) {
        LLVMTypeRef i32 = lowering_integer(lowering, 32);
        all = ir_call_intrinsic(lowering->builder, "llvm.get.active.lane.mask", (LLVMTypeRef[]){type, i32}, 2,
                                (LLVMValueRef[]){LLVMConstNull(i32), simd_constant(i32, total - first)}, 2);
    }
    if (lanes == LLVMConstAllOnes(LLVMTypeOf(lanes)))
        return all;
    LLVMValueRef set =
        LLVMBuildIsNotNull(lowering->builder, scalable_piece(lowering, access, lanes, first), "");
    return first + length > total ? LLVMBuildSelect(lowering->builder, all, set, LLVMConstNull(type), "")
                                  : set;
}

static LLVMValueRef build_address(struct lowering *lowering, const struct masked_access *access,
                                  unsigned first)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef i64 = lowering_integer(lowering, 64);
    if (!is_scattered(access)) {
        LLVMValueRef index = simd_constant(i64, first);
        return LLVMBuildGEP2(builder, lowering_integer(lowering, access->element_bits), access->pointer,
                             &index, 1, "");
    }
    unsigned length = piece_length(lowering, access);
    LLVMValueRef offsets = scalable_piece(lowering, access, access->offsets, first);
    if (!access->base)
        return LLVMBuildIntToPtr(
            builder, offsets,
            registers_scalable_type(lowering, type_element(LLVMTypeOf(access->pointer)), length), "");
    offsets = LLVMBuildIntCast2(builder, offsets, registers_scalable_type(lowering, i64, length),
                                access->has_signed_offsets, "");
    return LLVMBuildGEP2(builder, lowering_integer(lowering, 8 * access->scale), access->base, &offsets, 1,
                         "");
}

/* Stores one piece of `containers` or, if that is NULL, loads one. */
static LLVMValueRef access_piece(struct lowering *lowering, const struct masked_access *access,
                                 LLVMValueRef lanes, LLVMValueRef containers, unsigned first)
{
    static const char *const names[2][2] = {{"llvm.masked.load", "llvm.masked.store"},
                                            {"llvm.masked.gather", "llvm.masked.scatter"}};
    LLVMBuilderRef builder = lowering->builder;
    unsigned length = piece_length(lowering, access);
    LLVMTypeRef type =
        registers_scalable_type(lowering, lowering_integer(lowering, access->element_bits), length);
    LLVMValueRef predicate = build_predicate(lowering, access, lanes, first);
    LLVMValueRef address = build_address(lowering, access, first);
    LLVMValueRef arguments[] = {NULL, address, predicate, LLVMConstNull(type)};
    if (containers)
        arguments[0] =
            LLVMBuildTruncOrBitCast(builder, scalable_piece(lowering, access, containers, first), type, "");
    LLVMValueRef call =
        ir_call_intrinsic(builder, names[is_scattered(access)][containers != NULL],
                          (LLVMTypeRef[]){type, LLVMTypeOf(address)}, 2, arguments + !containers, 3);
    if (containers)
        return NULL;
    type = registers_scalable_type(lowering, lowering_integer(lowering, access->container_bits), length);
    return registers_to_fixed(lowering, LLVMBuildZExtOrBitCast(builder, call, type, ""));
}

static void lower_call(struct lowering *lowering, LLVMValueRef call)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMPositionBuilderBefore(builder, call);
    struct masked_access access = describe(lowering, call);
    unsigned total = type_length(access.type), length = piece_length(lowering, &access);
    LLVMTypeRef elements = LLVMVectorType(lowering_integer(lowering, access.element_bits), total);
    LLVMTypeRef containers = LLVMVectorType(lowering_integer(lowering, access.container_bits), total);
    LLVMValueRef lanes = LLVMBuildSExt(builder, access.mask, containers, "");
    LLVMValueRef stored =
        access.stored ? LLVMBuildZExtOrBitCast(builder, lowering_cast(lowering, access.stored, elements),
                                               containers, "")
                      : NULL;
    unsigned count = divide_up(total, length);
    LLVMValueRef *pieces = ARENA_NEW(&lowering->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        pieces[i] = access_piece(lowering, &access, lanes, stored, i * length);
    if (stored) {
        LLVMInstructionEraseFromParent(call);
        return;
    }
    LLVMValueRef loaded =
        LLVMBuildTruncOrBitCast(builder, registers_join(lowering, pieces, count, total), elements, "");
    LLVMValueRef otherwise = LLVMGetOperand(call, 2);
    loaded = lowering_cast(lowering, loaded, access.type);
    ir_replace(call, LLVMIsNull(otherwise) || LLVMIsUndef(otherwise)
                         ? loaded
                         : LLVMBuildSelect(builder, access.mask, loaded, otherwise, ""));
}

/* The declarations that this pass adds are for scalable vectors. A vector of one element is left to the back
 * end, which makes a branch of it. */
static bool is_fixed_masked_access(LLVMValueRef function)
{
    if (!ir_name_starts(function, "llvm.masked."))
        return false;
    bool is_store = type_is(LLVMGetReturnType(LLVMGlobalGetValueType(function)), LLVMVoidTypeKind);
    return type_length(LLVMTypeOf(LLVMGetParam(function, is_store + 1))) > 1;
}

void aarch64_lower_masked_accesses(struct job *job)
{
    struct lowering lowering = {job, LLVMCreateBuilderInContext(job->context)};
    FOR_EACH_FUNCTION (function, job->ir)
        if (is_fixed_masked_access(function))
            FOR_EACH_USE (use, function)
                lower_call(&lowering, LLVMGetUser(use));
    LLVMDisposeBuilder(lowering.builder);
}
