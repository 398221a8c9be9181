/* The transfer function of the shape analysis: the shape of one instruction, given those of its operands.
 * This file has the lattice, the values that shapes start from, and instructions whose operands have no
 * stride. stride_rules.c has the others. */
#include "compiler/simd/analysis/stride_rules.h"

enum { MAX_ALIGNMENT = 48 };

static const struct shape varying = {.kind = SHAPE_VARYING};
static const struct shape uniform = {.kind = SHAPE_AFFINE};

static uint8_t alignment_of(uint64_t number)
{
    return __builtin_ctzll(number | UINT64_C(1) << MAX_ALIGNMENT);
}

/* Constants and globals are uniform. An instruction or parameter has the shape that was recorded for it. */
struct shape shape_of(const struct analysis *analysis, LLVMValueRef value)
{
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value)) {
        const struct shape *known = map_get(&analysis->shapes, value);
        return known ? *known : (struct shape){0};
    }
    struct shape shape = uniform;
    int64_t number = 0;
    if (simd_is_constant(value, &number))
        shape.alignment = alignment_of(number);
    while (LLVMIsAConstantExpr(value))
        value = LLVMGetOperand(value, 0);
    shape.small = LLVMIsAGlobalVariable(value);
    return shape;
}

struct shape shape_join(struct shape a, struct shape b)
{
    if (a.kind == SHAPE_UNKNOWN || b.kind == SHAPE_UNKNOWN)
        return a.kind == SHAPE_UNKNOWN ? b : a;
    if (a.kind == SHAPE_VARYING || b.kind == SHAPE_VARYING || a.stride != b.stride)
        return (struct shape){.kind = SHAPE_VARYING, .small = a.small && b.small};
    return (struct shape){
        .kind = MAX(a.kind, b.kind),
        .by_row = a.by_row || b.by_row,
        .signed_exact = a.signed_exact && b.signed_exact,
        .unsigned_exact = a.unsigned_exact && b.unsigned_exact,
        .small = a.small && b.small,
        .alignment = MIN(a.alignment, b.alignment),
        .stride = a.stride,
    };
}

/* Returns how many low bits of the result's base are zero. Every rule but RULE_CHOICE computes the base by
 * applying the instruction to the operands' bases, so the usual rules for trailing zeros hold; for a
 * remainder, because a % b = a - q * b. A frozen poison value could have any bits. A strided base keeps
 * its alignment all the same, since it is computed without the flags that make poison. */
static uint8_t result_alignment(const struct transfer *t)
{
    unsigned a = t->a.alignment, b = t->b.alignment, shift = t->has_constant ? t->constant & 63 : 0;
    switch (LLVMGetInstructionOpcode(t->instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor:
    case LLVMURem:   return MIN(a, b);
    case LLVMAnd:    return MAX(a, b);
    case LLVMMul:    return MIN(a + b, MAX_ALIGNMENT);
    case LLVMShl:    return MIN(a + shift, MAX_ALIGNMENT);
    case LLVMLShr:
    case LLVMAShr:   return t->has_constant && a > shift ? a - shift : 0;
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:   return a;
    case LLVMFreeze: return t->a.stride ? a : 0;
    default:         return 0;
    }
}

/* ---- Sources ---- */

/* An id has stride 1 along the columns, differs by row along the rows, and is otherwise uniform. Vectors
 * start at local ids that are multiples of the number of columns, and at 0 if one vector spans the group.
 * A global id adds the group's first id, which is a multiple of the local size only if there is no global
 * offset. */
static struct shape shape_of_id(const struct simd *simd, LLVMValueRef call, bool is_global)
{
    const struct simd_layout *layout = &simd->layout;
    unsigned dimension = primitive_dimension(call);
    if (dimension != layout->dimensions[0] || layout->columns == 1)
        return (struct shape){.kind = SHAPE_AFFINE,
                              .by_row = dimension == layout->dimensions[1] && layout->rows > 1 &&
                                        !layout->follows_runs};

    uint32_t multiple = layout->columns;
    if (is_global)
        multiple = simd->job->specialization->zero_offset
                       ? MIN(multiple, simd_local_size_multiple(simd, dimension))
                       : 1;
    bool is_zero = !is_global && simd_known_local_size(simd, dimension) &&
                   simd_known_local_size(simd, dimension) <= layout->columns;
    return (struct shape){
        .kind = SHAPE_AFFINE, .stride = 1, .alignment = alignment_of(is_zero ? 0 : multiple)};
}

/* The lane number is row * columns + column, which is exact as it is below SIMD_MAX_WIDTH. A shuffle is
 * uniform if all lanes offer the same value or read the same lane. The primitives that are not listed give
 * one answer for the whole vector. */
static struct shape shape_of_primitive(const struct transfer *t, enum primitive primitive)
{
    const struct simd *simd = t->analysis->simd;
    switch (primitive) {
    case PRIMITIVE_GLOBAL_ID:
    case PRIMITIVE_LOCAL_ID:  return shape_of_id(simd, t->instruction, primitive == PRIMITIVE_GLOBAL_ID);
    case PRIMITIVE_LANE:
        return (struct shape){.kind = SHAPE_AFFINE,
                              .stride = 1,
                              .by_row = simd->layout.rows > 1,
                              .signed_exact = true,
                              .unsigned_exact = true,
                              .alignment = alignment_of(simd->layout.rows > 1 ? simd->layout.columns : 0)};
    case PRIMITIVE_IS_LOCAL:
    case PRIMITIVE_IS_PRIVATE: return shape_is_uniform(t->a) ? uniform : varying;
    case PRIMITIVE_SHUFFLE:
        return shape_is_uniform(t->b) ||
                       shape_is_uniform(shape_of(t->analysis, LLVMGetOperand(t->instruction, 2)))
                   ? uniform
                   : varying;
    default: return uniform;
    }
}

/* Tells whether a load reads a buffer argument, in a variant that runs only with small buffers. */
static bool is_small_argument(const struct simd *simd, LLVMValueRef load)
{
    const struct kernel_description *kernel = simd->job->kernel;
    int64_t offset = 0;
    if (!simd->job->specialization->small_buffers ||
        !simd_block_offset(simd, LLVMGetOperand(load, 0), &offset))
        return false;
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].offset == offset)
            return kernel->arguments[i].kind == ARGUMENT_GLOBAL ||
                   kernel->arguments[i].kind == ARGUMENT_CONSTANT;
    return false;
}

/* Local memory, private variables, thread copies and the buffers of is_small_argument are small objects. The
 * property passes to derived pointers, even those that point outside the object. */
static bool points_into_small_object(const struct transfer *t)
{
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(t->instruction)) == SPACE_LOCAL)
        return true;
    switch (LLVMGetInstructionOpcode(t->instruction)) {
    case LLVMAlloca:        return true;
    case LLVMCall:          return primitive_of(t->instruction) == PRIMITIVE_THREAD_COPIES;
    case LLVMLoad:          return is_small_argument(t->analysis->simd, t->instruction);
    case LLVMSelect:        return t->b.small && shape_of(t->analysis, LLVMGetOperand(t->instruction, 2)).small;
    case LLVMGetElementPtr:
    case LLVMAddrSpaceCast:
    case LLVMFreeze:        return t->a.small;
    default:                return false;
    }
}

/* ---- Dispatch ---- */

/* Returns the shape of a pure instruction. If no operand has a stride, all columns of a row have the same
 * inputs and so the same result. A guarded result is kept only for integers and pointers. */
static struct shape shape_of_computation(struct transfer *t, bool has_stride)
{
    if (t->result.kind == SHAPE_VARYING)
        return varying;
    if (has_stride && !stride_rules_apply(t))
        return varying;
    if (t->result.kind == SHAPE_GUARDED_AFFINE && !integer_bits(t->instruction))
        return varying;
    t->result.alignment = integer_bits(t->instruction) && t->rule != RULE_CHOICE ? result_alignment(t) : 0;
    return t->result;
}

/* Of the instructions that are not pure, only two are not varying. A load from one address gives all lanes
 * one value, as if no other thread ran between their loads. A widened alloca is one object for the whole
 * vector. */
struct shape shape_transfer(const struct analysis *analysis, LLVMValueRef instruction, enum shape_rule *rule)
{
    struct transfer t = {
        .analysis = analysis, .instruction = instruction, .a = uniform, .b = uniform, .result = uniform};
    bool has_stride = false;
    int count = LLVMIsACallInst(instruction) ? (int)LLVMGetNumArgOperands(instruction)
                                             : LLVMGetNumOperands(instruction);
    for (int i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        struct shape shape = shape_of(analysis, operand);
        if (shape.kind == SHAPE_UNKNOWN)
            return shape;
        t.result.kind = MAX(t.result.kind, shape.kind);
        t.result.by_row |= shape.by_row;
        has_stride |= shape.stride != 0;
        if (i == 0) {
            t.a = shape;
            t.bits = integer_bits(operand);
        } else if (i == 1) {
            t.b = shape;
            t.has_constant = simd_is_constant(operand, &t.constant);
        }
    }

    struct shape shape = varying;
    enum primitive primitive = primitive_of(instruction);
    if (primitive)
        shape = shape_of_primitive(&t, primitive);
    else if (instruction_is_pure(instruction))
        shape = shape_of_computation(&t, has_stride);
    else if (LLVMIsAAllocaInst(instruction) && !analysis->simd->private_is_wide)
        /* Until private memory is widened, shapes only guide estimates and rewrites that are right for any
         * shape. This stride is the one that most accesses to the variable will have. */
        shape = (struct shape){.kind = SHAPE_AFFINE, .stride = 4};
    else if (LLVMIsAAllocaInst(instruction) ||
             (LLVMIsALoadInst(instruction) && t.a.kind == SHAPE_AFFINE && !t.a.stride))
        shape = t.result;
    shape.small = type_is(LLVMTypeOf(instruction), LLVMPointerTypeKind) && points_into_small_object(&t);
    WEFT_ASSERT(!shape.stride || integer_bits(instruction) > 1);
    WEFT_ASSERT(shape.stride || (!shape.signed_exact && !shape.unsigned_exact));
    *rule = t.rule;
    return shape;
}
