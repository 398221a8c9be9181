/* Gives every lane its own copy of each private variable. It expects the final layout, and afterwards each
 * alloca holds the variables of the whole vector.
 *
 * If all uses of a variable's address are known, the copies are interleaved in units of a few bytes, so
 * that the lanes' elements at one index make a contiguous vector:
 *
 *     load (a + offset)    =>    load (a + offset / unit * unit * width + offset % unit + lane * unit)
 *
 * If the address escapes, the copies follow each other, and `a` becomes a + lane * size. */
#include "compiler/simd/simd.h"

enum { MAX_UNIT_LOG = 6 };

typedef ARRAY(LLVMValueRef) values;

/* The pointers that are derived from some private variables. Variables whose pointers meet in a phi,
 * select, comparison or parameter are in one set, because they must be laid out alike. */
struct derived_pointers {
    struct simd *simd;
    struct map *members; /* Maps each pointer of every set to its set. */
    values work, variables, accesses;
    values
        /* The getelementptrs that are used for something other than an access or a further offset. */
        passed_on;
    bool escapes;
    unsigned unit;
};

/* ---- Finding the derived pointers ---- */

static void add_member(struct derived_pointers *set, LLVMValueRef pointer)
{
    if (LLVMIsUndef(pointer) || LLVMIsNull(pointer) || map_get(set->members, pointer))
        return;
    if (LLVMIsConstant(pointer)) {
        set->escapes = true;
        return;
    }
    map_put(set->members, pointer, set);
    ARRAY_PUSH(set->simd->arena, set->work, pointer);
}

static void add_arguments(struct derived_pointers *set, LLVMValueRef parameter)
{
    LLVMValueRef function = LLVMGetParamParent(parameter);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != parameter)
        index++;
    set->escapes |= function == set->simd->kernel || function_is_scalarised(function);
    FOR_EACH_USE (use, function)
        add_member(set, LLVMGetOperand(LLVMGetUser(use), index));
}

static void examine_origin(struct derived_pointers *set, LLVMValueRef pointer)
{
    if (LLVMIsAAllocaInst(pointer)) {
        simd_drop_lifetime_markers(pointer);
        ARRAY_PUSH(set->simd->arena, set->variables, pointer);
    } else if (LLVMIsAArgument(pointer)) {
        add_arguments(set, pointer);
    } else if (LLVMIsAGetElementPtrInst(pointer)) {
        add_member(set, LLVMGetOperand(pointer, 0));
    } else if (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer) || LLVMIsAICmpInst(pointer)) {
        for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
            add_member(set, LLVMGetOperand(pointer, i));
    } else {
        set->escapes = true;
    }
}

/* Records one use of a pointer. Returns whether the use is neither an access nor a further offset. */
static bool examine_user(struct derived_pointers *set, LLVMValueRef pointer, LLVMValueRef user)
{
    LLVMValueRef callee = ir_callee(user);
    if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer)) {
        set->escapes |= type_is_aggregate(access_type(user)) ||
                        LLVMSizeOfTypeInBits(set->simd->data, type_element(access_type(user))) % 8;
        ARRAY_PUSH(set->simd->arena, set->accesses, user);
        return false;
    }
    if (callee && !LLVMIsDeclaration(callee)) {
        for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
            if (LLVMGetOperand(user, i) == pointer)
                add_member(set, LLVMGetParam(callee, i));
    } else if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
               LLVMIsAICmpInst(user)) {
        add_member(set, user);
    } else {
        set->escapes = true;
    }
    return !LLVMIsAGetElementPtrInst(user);
}

static void find_derived_pointers(struct derived_pointers *set, LLVMValueRef variable)
{
    add_member(set, variable);
    while (set->work.count) {
        LLVMValueRef pointer = set->work.items[--set->work.count];
        examine_origin(set, pointer);
        if (LLVMIsAICmpInst(pointer))
            continue;
        bool passed_on = false;
        FOR_EACH_USE (use, pointer)
            passed_on |= examine_user(set, pointer, LLVMGetUser(use));
        if (passed_on && LLVMIsAGetElementPtrInst(pointer))
            ARRAY_PUSH(set->simd->arena, set->passed_on, pointer);
    }
}

/* ---- Choosing the unit ---- */

/* Adds up a chain of getelementptrs, and returns the pointer that it starts from. That pointer is always
 * at the start of a unit. */
static LLVMValueRef sum_offsets(const struct simd *simd, LLVMValueRef pointer, struct offset_sum *sum)
{
    for (; LLVMIsAGetElementPtrInst(pointer); pointer = LLVMGetOperand(pointer, 0))
        offset_sum_add(simd, sum, pointer);
    return pointer;
}

static bool is_multiple(const struct offset_sum *sum, unsigned unit)
{
    bool all = sum->constant % unit == 0;
    for (size_t i = 0; i < sum->terms.count; i++)
        all &= sum->terms.items[i].scale % unit == 0;
    return all;
}

/* Returns how many low bits of an integer are known to be zero, up to MAX_UNIT_LOG. */
static unsigned low_zeros(LLVMValueRef value, unsigned depth)
{
    int64_t number = 0;
    if (simd_is_constant(value, &number))
        return __builtin_ctzll(number | 1 << MAX_UNIT_LOG);
    if (!depth || !(LLVMIsABinaryOperator(value) || LLVMIsAZExtInst(value) || LLVMIsASExtInst(value)))
        return 0;
    unsigned left = low_zeros(LLVMGetOperand(value, 0), depth - 1);
    if (LLVMIsACastInst(value))
        return left;
    LLVMValueRef right = LLVMGetOperand(value, 1);
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMShl: return MIN(left + (simd_is_constant(right, &number) ? (uint8_t)number : 0), MAX_UNIT_LOG);
    case LLVMMul: return MIN(left + low_zeros(right, depth - 1), MAX_UNIT_LOG);
    case LLVMAnd: return MAX(left, low_zeros(right, depth - 1));
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:  return MIN(left, low_zeros(right, depth - 1));
    default:      return 0;
    }
}

/* Returns the alignment that the offsets of an access prove. The alignment that it states is not trusted,
 * because programs cast byte pointers to wider types, which works where unaligned access is allowed. */
static uint64_t proven_alignment(const struct derived_pointers *set, LLVMValueRef access)
{
    const unsigned depth = 4;
    struct offset_sum sum = {0};
    sum_offsets(set->simd, ir_accessed_pointer(access), &sum);
    uint64_t bits = (uint64_t)sum.constant | LLVMGetAlignment(access);
    for (size_t i = 0; i < sum.terms.count; i++)
        bits |= (uint64_t)sum.terms.items[i].scale << low_zeros(sum.terms.items[i].index, depth);
    return bits & -bits;
}

/* Tells whether an access covers whole units, or lies inside one. */
static bool fits_unit(const struct derived_pointers *set, LLVMValueRef access)
{
    uint64_t size = LLVMStoreSizeOfType(set->simd->data, access_type(access));
    if (size < set->unit)
        return proven_alignment(set, access) >= size;
    if (size > set->unit && set->unit > sizeof(uint64_t))
        return false;
    return size % set->unit == 0 && proven_alignment(set, access) >= set->unit;
}

static bool unit_fits_all(const struct derived_pointers *set)
{
    for (size_t i = 0; i < set->accesses.count; i++)
        if (!fits_unit(set, set->accesses.items[i]))
            return false;
    for (size_t i = 0; i < set->passed_on.count; i++) {
        struct offset_sum sum = {0};
        sum_offsets(set->simd, set->passed_on.items[i], &sum);
        if (!is_multiple(&sum, set->unit))
            return false;
    }
    for (size_t i = 0; i < set->variables.count; i++)
        if (LLVMGetAlignment(set->variables.items[i]) < set->unit)
            return false;
    return true;
}

/* Chooses the unit: the most common size of the accessed elements, halved until all accesses fit it. */
static void choose_unit(struct derived_pointers *set)
{
    size_t counts[MAX_UNIT_LOG + 1] = {0};
    for (size_t i = 0; i < set->accesses.count; i++) {
        LLVMTypeRef type = access_type(set->accesses.items[i]);
        unsigned log = __builtin_ctzll(
            LLVMStoreSizeOfType(set->simd->data, set->simd->layout.packed ? type : type_element(type)));
        counts[MIN(log, MAX_UNIT_LOG)] += type_length(type) << MIN(log, 2);
    }
    unsigned best = MAX_UNIT_LOG;
    for (unsigned log = MAX_UNIT_LOG; log-- > 0;)
        best = counts[log] >= counts[best] ? log : best;
    for (set->unit = 1U << best; !unit_fits_all(set);)
        set->unit /= 2;
}

/* ---- Rewriting ---- */

static LLVMValueRef advance(struct simd *simd, LLVMValueRef pointer, LLVMValueRef index, int64_t scale)
{
    index = LLVMBuildIntCast2(simd->builder, index, simd->i64, true, "");
    return LLVMBuildGEP2(simd->builder, LLVMArrayType2(simd->i8, scale), pointer, &index, 1, "");
}

/* Builds the address that lane 0 has for `pointer` once the variables are interleaved. */
static LLVMValueRef interleave_pointer(const struct derived_pointers *set, LLVMValueRef pointer)
{
    struct simd *simd = set->simd;
    int64_t width = simd->layout.width, low = set->unit - 1;
    struct offset_sum sum = {0};
    LLVMValueRef result = sum_offsets(simd, pointer, &sum), unaligned_bytes = NULL;
    for (size_t i = 0; i < sum.terms.count; i++) {
        struct offset_term term = sum.terms.items[i];
        if (term.scale & low) {
            LLVMValueRef bytes =
                LLVMBuildMul(simd->builder, LLVMBuildIntCast2(simd->builder, term.index, simd->i32, true, ""),
                             simd_i32(simd, term.scale), "");
            unaligned_bytes =
                LLVMBuildAdd(simd->builder, bytes,
                             unaligned_bytes ? unaligned_bytes : simd_i32(simd, sum.constant & low), "");
        } else {
            result = advance(simd, result, term.index, term.scale * width);
        }
    }
    if (unaligned_bytes) {
        result = advance(simd, result, LLVMBuildAnd(simd->builder, unaligned_bytes, simd_i32(simd, ~low), ""),
                         width);
        result =
            advance(simd, result, LLVMBuildAnd(simd->builder, unaligned_bytes, simd_i32(simd, low), ""), 1);
    }
    return simd_offset_pointer(
        simd, result,
        simd_i64(simd, (sum.constant & ~low) * width + (unaligned_bytes ? 0 : sum.constant & low)));
}

static LLVMValueRef reinterpret(struct simd *simd, LLVMValueRef value, LLVMTypeRef type)
{
    LLVMTypeRef from = LLVMTypeOf(value);
    if (from != type && type_is(from, LLVMPointerTypeKind))
        return LLVMBuildBitCast(simd->builder, LLVMBuildPtrToInt(simd->builder, value, simd->i64, ""), type,
                                "");
    if (from != type && type_is(type, LLVMPointerTypeKind))
        return LLVMBuildIntToPtr(simd->builder, LLVMBuildBitCast(simd->builder, value, simd->i64, ""), type,
                                 "");
    return LLVMBuildBitCast(simd->builder, value, type, "");
}

/* Replaces an access by one for each unit that it covers. */
static void interleave_access(const struct derived_pointers *set, LLVMValueRef access)
{
    struct simd *simd = set->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMTypeRef type = access_type(access), part = type;
    unsigned count = MAX(LLVMStoreSizeOfType(simd->data, type) / set->unit, 1);
    if (count > 1)
        part = count == type_length(type) ? type_element(type)
                                          : LLVMIntTypeInContext(simd->context, 8 * set->unit);
    LLVMTypeRef parts = count > 1 ? LLVMVectorType(part, count) : part;

    LLVMPositionBuilderBefore(builder, access);
    LLVMValueRef start = interleave_pointer(set, ir_accessed_pointer(access)),
                 lane = primitive_call(simd, PRIMITIVE_LANE, 0);
    bool is_store = LLVMIsAStoreInst(access);
    LLVMValueRef whole =
        is_store ? reinterpret(simd, LLVMGetOperand(access, 0), parts) : LLVMGetPoison(parts);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef address =
            simd_offset_pointer(simd, start, simd_i64(simd, (int64_t)i * set->unit * simd->layout.width));
        address = advance(simd, address, lane, set->unit);
        unsigned alignment = MIN(LLVMGetAlignment(access), set->unit);
        LLVMValueRef piece =
            is_store ? simd_store(simd,
                                  count > 1 ? LLVMBuildExtractElement(builder, whole, simd_i32(simd, i), "")
                                            : whole,
                                  address, alignment)
                     : simd_load(simd, part, address, alignment);
        simd_mark(piece, MARK_PRIVATE);
        if (!is_store)
            whole = count > 1 ? LLVMBuildInsertElement(builder, whole, piece, simd_i32(simd, i), "") : piece;
    }
    if (is_store)
        LLVMInstructionEraseFromParent(access);
    else
        ir_replace(access, reinterpret(simd, whole, type));
}

static void replace_passed_pointer(LLVMValueRef pointer, LLVMValueRef interleaved)
{
    FOR_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        for (int i = 0; !LLVMIsAGetElementPtrInst(user) && i < LLVMGetNumOperands(user); i++)
            if (LLVMGetOperandUse(user, i) == use)
                LLVMSetOperand(user, i, interleaved);
    }
}

static void widen_variable(const struct derived_pointers *set, LLVMValueRef variable)
{
    struct simd *simd = set->simd;
    unsigned alignment = LLVMGetAlignment(variable);
    uint64_t size = round_up(simd_variable_size(simd, variable), alignment);
    LLVMPositionBuilderBefore(simd->builder, variable);
    LLVMValueRef wide =
        LLVMBuildAlloca(simd->builder, LLVMArrayType2(simd->i8, size * simd->layout.width), "");
    LLVMSetAlignment(wide, MAX(alignment, simd->machine.vector_bits / 8));
    ir_replace(variable, set->escapes
                             ? advance(simd, wide, primitive_call(simd, PRIMITIVE_LANE, 0), (int64_t)size)
                             : wide);
}

static void widen_set(struct derived_pointers *set)
{
    if (!set->escapes) {
        choose_unit(set);
        for (size_t i = 0; i < set->accesses.count; i++)
            interleave_access(set, set->accesses.items[i]);
        for (size_t i = 0; i < set->passed_on.count; i++) {
            LLVMPositionBuilderBefore(set->simd->builder, set->passed_on.items[i]);
            replace_passed_pointer(set->passed_on.items[i], interleave_pointer(set, set->passed_on.items[i]));
        }
    }
    for (size_t i = 0; i < set->variables.count; i++)
        widen_variable(set, set->variables.items[i]);
}

void simd_widen_private_memory(struct simd *simd)
{
    struct map members = {.arena = simd->arena};
    ARRAY(struct derived_pointers *) sets = {0};
    values variables = {0};
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (variable, block)
                if (LLVMIsAAllocaInst(variable) && !function_is_scalarised(function))
                    ARRAY_PUSH(simd->arena, variables, variable);
    for (size_t i = 0; i < variables.count; i++) {
        if (map_get(&members, variables.items[i]))
            continue;
        struct derived_pointers *set = ARENA_NEW(simd->arena, struct derived_pointers, 1);
        *set = (struct derived_pointers){simd, &members, .unit = 1};
        find_derived_pointers(set, variables.items[i]);
        ARRAY_PUSH(simd->arena, sets, set);
    }
    for (size_t i = 0; i < sets.count; i++)
        widen_set(sets.items[i]);
    simd->private_is_wide = true;
}
