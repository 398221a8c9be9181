/* Emits accesses to a small private array at an index that differs between lanes. Each element of an
 * interleaved array is one vector, so the code visits every element that the index could name, and blends it
 * for the lanes that do name it. That is faster and shorter than one access for each lane.
 *
 *     x = a[i]    =>    x = a[0]; x = select(i == 1, a[1], x); x = select(i == 2, a[2], x); ... */
#include "compiler/simd/emit/access.h"

enum { MOST_ELEMENTS = 32 };

/* An access to element first + n * step of `variable`, for some n below `count`. The sum is its byte offset,
 * without the lane's own. */
struct choice {
    LLVMValueRef variable;
    struct offset_sum sum;
    int64_t vector_size, first, step, count;
};

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : MAX(a, -a);
}

/* Takes apart the address that passes/private_memory.c built, whose last step adds the lane's offset. An
 * address that has left a loop is a phi, and cannot be taken apart. */
static bool find_choice(const struct access *access, struct choice *choice)
{
    struct simd *simd = access->emitter->simd;
    LLVMValueRef pointer = access->pointer->source;
    if (!access->is_private || access->count > 1 || access->pointer->shape.kind != SHAPE_VARYING ||
        !LLVMIsAGetElementPtrInst(pointer) ||
        LLVMABISizeOfType(simd->data, LLVMGetGEPSourceElementType(pointer)) != access->element_size)
        return false;
    *choice = (struct choice){LLVMGetOperand(pointer, 0),
                              .vector_size = (int64_t)access->element_size * access->emitter->width};
    for (; LLVMIsAGetElementPtrInst(choice->variable); choice->variable = LLVMGetOperand(choice->variable, 0))
        offset_sum_add(simd, &choice->sum, choice->variable);
    int64_t distance = 0;
    for (size_t i = 0; i < choice->sum.terms.count; i++)
        distance = common_divisor(distance, choice->sum.terms.items[i].scale);
    if (!LLVMIsAAllocaInst(choice->variable) || !distance || distance % choice->vector_size ||
        choice->sum.constant % choice->vector_size)
        return false;

    int64_t length = (int64_t)simd_variable_size(simd, choice->variable) / choice->vector_size;
    choice->step = distance / choice->vector_size;
    choice->first = (choice->sum.constant / choice->vector_size % choice->step + choice->step) % choice->step;
    choice->count = (length - choice->first + choice->step - 1) / choice->step;
    return choice->count > 0 && length <= UINT8_MAX;
}

bool small_array_is_cheaper(const struct access *access)
{
    const struct emitter *emitter = access->emitter;
    struct choice choice;
    if (emitter->cold || lane_accesses_exceed_budget(emitter) || !find_choice(access, &choice))
        return false;
    uint64_t registers = divide_up(8 * choice.vector_size, emitter->simd->machine.vector_bits);
    return choice.count <= MOST_ELEMENTS && choice.count * registers <= emitter->width;
}

/* Builds the number of each lane's element. The array is so short that any integer type can hold it. */
static LLVMValueRef build_index(struct emitter *emitter, const struct choice *choice, LLVMTypeRef type)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef index =
        build_splat(emitter, simd_constant(type, choice->sum.constant / choice->vector_size));
    for (size_t i = 0; i < choice->sum.terms.count; i++) {
        struct offset_term term = choice->sum.terms.items[i];
        LLVMValueRef part =
            LLVMBuildIntCast2(builder, vector_of(emitter, term.index), LLVMTypeOf(index), true, "");
        LLVMValueRef scale = build_splat(emitter, simd_constant(type, term.scale / choice->vector_size));
        index = LLVMBuildAdd(builder, LLVMBuildMul(builder, part, scale, ""), index, "");
    }
    return index;
}

LLVMValueRef small_array_access(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    struct simd *simd = emitter->simd;
    struct choice choice;
    find_choice(access, &choice);
    emitter->lane_accesses += choice.count;
    LLVMTypeRef index_type = LLVMIntTypeInContext(simd->context, 8 * MIN(access->element_size, 4));
    LLVMValueRef index = build_index(emitter, &choice, index_type), result = NULL;
    for (int64_t n = 0, element = choice.first; n < choice.count; n++, element += choice.step) {
        LLVMValueRef address = simd_offset_pointer(simd, value_of(emitter, choice.variable)->bases[0],
                                                   simd_i64(simd, element * choice.vector_size));
        LLVMValueRef old = access_plainly(access, widen_type(emitter, access->type), address, NULL);
        LLVMValueRef is_named = LLVMBuildICmp(emitter->builder, LLVMIntEQ, index,
                                              build_splat(emitter, simd_constant(index_type, element)), "");
        if (access->stored)
            access_plainly(
                access, NULL, address,
                build_blend(emitter, mask_and(emitter, emitter->mask, is_named), access->stored, old));
        else
            result = result ? build_blend(emitter, is_named, old, result) : old;
    }
    return result;
}
