/* Translates SPV_KHR_cooperative_matrix. A matrix is read as a vector type: the components that one work-item
 * holds (builtins/matrices/fragments.h). Arithmetic, conversions and access to components therefore need no
 * code here. */
#include "compiler/spirv/reader.h"

enum use { USE_A, USE_B, USE_ACCUMULATOR };
enum { ROW_MAJOR, COLUMN_MAJOR };
enum { A_SIGNED = 1, B_SIGNED = 2, C_SIGNED = 4, RESULT_SIGNED = 8, SATURATING = 16, KNOWN_OPERANDS = 31 };
enum { LINES = 16 };

static uint64_t constant_at(struct reader *reader, uint32_t index)
{
    return spirv_constant(reader, spirv_word(reader, index));
}

static bool is_number(const struct type *type, enum type_kind kind, uint32_t bits)
{
    return type->kind == kind && type->bits == bits;
}

static bool is_supported_component(const struct type *type, enum use use)
{
    if (is_number(type, TYPE_FLOAT, 16))
        return true;
    if (use == USE_ACCUMULATOR)
        return is_number(type, TYPE_FLOAT, 32) || is_number(type, TYPE_INTEGER, 32);
    return type->kind == TYPE_BFLOAT16 || is_number(type, TYPE_INTEGER, 8);
}

static void read_type(struct reader *reader)
{
    const struct type *component = spirv_type(reader, 0);
    uint64_t rows = constant_at(reader, 2), columns = constant_at(reader, 3), use = constant_at(reader, 4);
    spirv_require(reader, constant_at(reader, 1) == SpvScopeSubgroup,
                  "a matrix must have the scope Subgroup");
    spirv_require(reader, use <= USE_ACCUMULATOR, "the use of the matrix is unknown");
    spirv_require(reader, is_supported_component(component, use),
                  "A and B must hold halves, bfloat16 or bytes, and an accumulator halves, floats or 32-bit "
                  "integers");

    uint32_t length = component->bits == 8 ? 32 : 16;
    uint32_t wanted_rows = use == USE_B ? length : LINES, wanted_columns = use == USE_B ? LINES : length;
    if (rows != wanted_rows || columns != wanted_columns)
        spirv_fail(reader, "a matrix of this type and use must have %u rows and %u columns", wanted_rows,
                   wanted_columns);

    struct type *type = arena_copy(
        reader->arena, spirv_vector_type(reader, component, LINES * length / COMPILER_MATRIX_SUB_GROUP_SIZE),
        sizeof *type);
    type->matrix_use = use + 1;
    spirv_create(reader, ENTITY_TYPE)->value.type = type;
}

static const struct type *matrix_type(struct reader *reader, const struct type *type)
{
    spirv_require(reader, type->matrix_use, "it needs a cooperative matrix");
    return type;
}

/* Reads the one constituent of a matrix, which every component gets. */
static LLVMValueRef read_fill(struct reader *reader)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, reader->at->count == 1, "a matrix has one constituent");
    LLVMValueRef component = spirv_value_as(reader, 0, type->element), matrix = NULL;
    for (uint32_t i = 0; i < type->count; i++)
        matrix = spirv_set_component(reader, type, matrix, i, component);
    return matrix;
}

/* ---- Loads and stores ---- */

/* The type in which the built-in functions take a fragment. */
static const struct type *words_of(struct reader *reader, const struct type *matrix)
{
    return spirv_vector_type(reader, reader->i32, matrix->count * matrix->element->bits / 32);
}

/* Calls the function that loads a matrix, or that stores `object`. The layout is operand `next`. The memory
 * operands after the stride are only hints, since the alignment is prescribed. */
static LLVMValueRef load_or_store(struct reader *reader, const struct type *matrix, LLVMValueRef object,
                                  uint32_t next)
{
    struct value pointer = spirv_value_of(reader, 0, TYPE_POINTER);
    spirv_require(reader, spirv_scalar(pointer.type->element)->bits >= 8,
                  "the pointer must point to a scalar or a vector");
    spirv_require(reader, !object || LLVMGetPointerAddressSpace(pointer.type->ir) != SPACE_CONSTANT,
                  "constant memory cannot be written");
    uint64_t layout = constant_at(reader, next);
    spirv_require(reader, layout <= COLUMN_MAJOR, "the layout must be RowMajorKHR or ColumnMajorKHR");
    spirv_require(
        reader, reader->at->count < next + 3 || !(spirv_word(reader, next + 2) & SpvMemoryAccessVolatileMask),
        "a volatile access to a matrix is not supported");
    struct value unit =
        spirv_number(reader->i64, LLVMABISizeOfType(reader->layout, pointer.type->element->ir));
    LLVMValueRef stride =
        LLVMBuildMul(reader->builder, spirv_integer(reader, next + 1, reader->i64).ir, unit.ir, "");

    const struct type *words = words_of(reader, matrix);
    bool is_wide = matrix->element->bits == 32;
    struct value arguments[6] = {
        {pointer.ir, spirv_pointer_type(reader, pointer.type->storage, reader->void_type)}};
    size_t count = 1;
    if (object)
        arguments[count++] = (struct value){LLVMBuildBitCast(reader->builder, object, words->ir, ""), words};
    arguments[count++] = (struct value){stride, reader->i64};
    arguments[count++] = spirv_number(reader->i32, layout);
    if (!is_wide) {
        arguments[count++] = spirv_number(reader->i32, matrix->element->bits / 8);
        arguments[count++] = spirv_number(reader->i32, matrix->matrix_use == USE_B + 1);
    }
    const char *name =
        arena_print(reader->arena, "__coop_mat_%s%s", object ? "store" : "load", is_wide ? "_wide" : "");
    return spirv_call(reader, object ? reader->void_type : words, name, object ? "u" : "ku", arguments, count)
        .ir;
}

static LLVMValueRef read_load(struct reader *reader)
{
    const struct type *type = matrix_type(reader, spirv_result_type(reader));
    return LLVMBuildBitCast(reader->builder, load_or_store(reader, type, NULL, 1), type->ir, "");
}

static void read_store(struct reader *reader)
{
    struct value object = spirv_value(reader, 1);
    load_or_store(reader, matrix_type(reader, object.type), object.ir, 2);
}

/* ---- Products ---- */

static struct value read_operand(struct reader *reader, uint32_t index, enum use use)
{
    struct value matrix = spirv_value(reader, index);
    spirv_require(reader, matrix.type->matrix_use == use + 1,
                  "its operands must be an A, a B and an accumulator, in that order");
    return matrix;
}

static LLVMValueRef multiply_bytes(struct reader *reader, struct value a, struct value b, struct value c,
                                   uint32_t operands)
{
    bool saturates = operands & SATURATING;
    spirv_require(reader, !saturates || !(operands & C_SIGNED) == !(operands & RESULT_SIGNED),
                  "to saturate, C and the result must both be signed or both be unsigned");
    struct value addend = {saturates ? LLVMConstNull(c.type->ir) : c.ir, c.type};
    struct value sum =
        spirv_call_symbol(reader, c.type, "__coop_mat_mul_add_bytes",
                          SPIRV_LIST(a, b, addend, spirv_number(reader->i32, (operands & A_SIGNED) != 0),
                                     spirv_number(reader->i32, (operands & B_SIGNED) != 0)));
    if (!saturates)
        return sum.ir;
    return spirv_call(reader, c.type, "add_sat", operands & RESULT_SIGNED ? "s" : "u", SPIRV_LIST(sum, c)).ir;
}

static LLVMValueRef read_product(struct reader *reader)
{
    struct value a = read_operand(reader, 0, USE_A), b = read_operand(reader, 1, USE_B),
                 c = read_operand(reader, 2, USE_ACCUMULATOR);
    const struct type *factor = a.type->element, *sum = c.type->element;
    uint32_t operands = reader->at->count > 3 ? spirv_word(reader, 3) : 0;
    spirv_require(reader, !(operands & ~KNOWN_OPERANDS), "a matrix operand is not supported");
    spirv_require(reader, factor->kind == b.type->element->kind, "A and B must have one type of component");
    if (factor->kind == TYPE_INTEGER && sum->kind == TYPE_INTEGER)
        return multiply_bytes(reader, a, b, c, operands);

    const char *symbol = NULL;
    if (factor->kind == TYPE_FLOAT && sum->kind == TYPE_FLOAT)
        symbol = sum->bits == 16 ? "__coop_mat_mul_add_half_to_half" : "__coop_mat_mul_add_half";
    else if (factor->kind == TYPE_BFLOAT16 && is_number(sum, TYPE_FLOAT, 32))
        symbol = "__coop_mat_mul_add_bfloat16";
    spirv_require(reader, symbol, "this combination of component types is not supported");
    spirv_require(reader, !operands, "signs and saturation are only for integers");
    return spirv_call_symbol(reader, c.type, symbol, SPIRV_LIST(a, b, c)).ir;
}

bool spirv_read_matrix(struct reader *reader)
{
    switch ((uint32_t)reader->at->opcode) {
    case OP_TYPE_COOPERATIVE_MATRIX:    read_type(reader); return true;
    case OP_COOPERATIVE_MATRIX_STORE:   read_store(reader); return true;
    case OP_COOPERATIVE_MATRIX_LOAD:    return spirv_define_if_read(reader, read_load(reader));
    case OP_COOPERATIVE_MATRIX_MUL_ADD: return spirv_define_if_read(reader, read_product(reader));
    case OP_COOPERATIVE_MATRIX_LENGTH:
        return spirv_define_if_read(
            reader, spirv_number(reader->i32, matrix_type(reader, spirv_type(reader, 0))->count).ir);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        return spirv_result_type(reader)->matrix_use && spirv_define_if_read(reader, read_fill(reader));
    default: return false;
    }
}
