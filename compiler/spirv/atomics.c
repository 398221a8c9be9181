/* Translates SPIR-V's atomics, barriers and clock reads into calls of built-in functions. The __spirv_*
 * functions of the built-in library convert the scopes and the memory semantics. */
#include "compiler/builtins/atomic_operation.h"
#include "compiler/spirv/reader.h"

/* The positions of an atomic instruction's operands. A compare-exchange has two memory semantics, and then
 * the value and the comparator. */
enum { POINTER, SCOPE, SEMANTICS, VALUE };
enum { UNEQUAL_SEMANTICS = SEMANTICS + 1, EXCHANGED_VALUE, COMPARATOR };

/* Where the operand of an atomic operation comes from: the instruction gives it, or implies 0 or 1. */
enum source { GIVEN, ZERO, ONE };

static const struct atomic {
    SpvOp opcode;
    enum atomic_operation operation;
    enum source source;
} atomics[] = {
    {SpvOpAtomicLoad, ATOMIC_LOAD, ZERO},
    {SpvOpAtomicStore, ATOMIC_STORE, GIVEN},
    {SpvOpAtomicExchange, ATOMIC_EXCHANGE, GIVEN},
    {SpvOpAtomicCompareExchange, ATOMIC_COMPARE_EXCHANGE, GIVEN},
    {SpvOpAtomicCompareExchangeWeak, ATOMIC_COMPARE_EXCHANGE, GIVEN},
    {SpvOpAtomicIIncrement, ATOMIC_ADD, ONE},
    {SpvOpAtomicIDecrement, ATOMIC_SUBTRACT, ONE},
    {SpvOpAtomicIAdd, ATOMIC_ADD, GIVEN},
    {SpvOpAtomicISub, ATOMIC_SUBTRACT, GIVEN},
    {SpvOpAtomicSMin, ATOMIC_MIN, GIVEN},
    {SpvOpAtomicUMin, ATOMIC_UNSIGNED_MIN, GIVEN},
    {SpvOpAtomicSMax, ATOMIC_MAX, GIVEN},
    {SpvOpAtomicUMax, ATOMIC_UNSIGNED_MAX, GIVEN},
    {SpvOpAtomicAnd, ATOMIC_AND, GIVEN},
    {SpvOpAtomicOr, ATOMIC_OR, GIVEN},
    {SpvOpAtomicXor, ATOMIC_XOR, GIVEN},
    {SpvOpAtomicFlagTestAndSet, ATOMIC_EXCHANGE, ONE},
    {SpvOpAtomicFlagClear, ATOMIC_STORE, ZERO},
    {SpvOpAtomicFAddEXT, ATOMIC_FLOAT_ADD, GIVEN},
    {SpvOpAtomicFMinEXT, ATOMIC_FLOAT_MIN, GIVEN},
    {SpvOpAtomicFMaxEXT, ATOMIC_FLOAT_MAX, GIVEN},
};

static const struct type *data_type(struct reader *reader)
{
    SpvOp opcode = reader->at->opcode;
    if (opcode == SpvOpAtomicFlagTestAndSet || opcode == SpvOpAtomicFlagClear)
        return reader->i32;
    const struct type *type =
        opcode == SpvOpAtomicStore ? spirv_value(reader, VALUE).type : spirv_result_type(reader);
    spirv_require(reader, type->bits >= (type->kind == TYPE_FLOAT ? 16 : 32),
                  "atomics do not work on this type");
    return type;
}

static void read_atomic(struct reader *reader, const struct atomic *atomic)
{
    LLVMBuilderRef builder = reader->builder;
    const struct type *type = data_type(reader);
    bool is_float = atomic->operation >= ATOMIC_FLOAT_ADD,
         compares = atomic->operation == ATOMIC_COMPARE_EXCHANGE;
    const struct type *bits = spirv_number_type(reader, is_float ? TYPE_FLOAT : TYPE_INTEGER, type->bits);

    struct value semantics = spirv_integer(reader, SEMANTICS, reader->i32);
    struct value expected = {LLVMConstNull(bits->ir), bits}, value = expected;
    if (compares) {
        semantics.ir =
            LLVMBuildOr(builder, semantics.ir, spirv_integer(reader, UNEQUAL_SEMANTICS, reader->i32).ir, "");
        expected.ir = LLVMBuildBitCast(builder, spirv_value_as(reader, COMPARATOR, type), bits->ir, "");
    }
    if (atomic->source == GIVEN)
        value.ir = LLVMBuildBitCast(builder, spirv_value_as(reader, compares ? EXCHANGED_VALUE : VALUE, type),
                                    bits->ir, "");
    else if (atomic->source == ONE)
        value = spirv_number(bits, 1);

    const char *name = arena_print(reader->arena, "__spirv_atomic_%s", spirv_type_name(reader, bits, false));
    struct value pointer = spirv_to_generic(reader, spirv_value_of(reader, POINTER, TYPE_POINTER));
    LLVMValueRef found =
        spirv_call_symbol(reader, bits, name,
                          SPIRV_LIST(spirv_number(reader->i32, atomic->operation), pointer, value, expected,
                                     spirv_integer(reader, SCOPE, reader->i32), semantics))
            .ir;
    if (reader->at->opcode == SpvOpAtomicFlagTestAndSet)
        spirv_define(reader, LLVMBuildIsNotNull(builder, found, ""));
    else if (atomic->operation != ATOMIC_STORE)
        spirv_define(reader, LLVMBuildBitCast(builder, found, type->ir, ""));
}

/* Calls a barrier or a fence. Operand `first` is the memory scope, and the next one is the memory
 * semantics. */
static void order_memory(struct reader *reader, const char *name, uint32_t first)
{
    spirv_call_symbol(
        reader, reader->void_type, name,
        SPIRV_LIST(spirv_integer(reader, first, reader->i32), spirv_integer(reader, first + 1, reader->i32)));
}

static void read_barrier(struct reader *reader)
{
    uint64_t scope = spirv_constant(reader, spirv_word(reader, 0));
    spirv_require(reader, scope == SpvScopeWorkgroup || scope == SpvScopeSubgroup,
                  "its scope is neither Workgroup nor Subgroup");
    order_memory(reader, scope == SpvScopeWorkgroup ? "__spirv_barrier" : "__spirv_sub_group_barrier", 1);
}

static void read_clock(struct reader *reader)
{
    bool is_split = spirv_result_type(reader)->kind == TYPE_VECTOR;
    spirv_define(reader,
                 spirv_call(reader, is_split ? spirv_vector_type(reader, reader->i32, 2) : reader->i64,
                            is_split ? "clock_read_hilo_device" : "clock_read_device", "u", NULL, 0)
                     .ir);
}

bool spirv_read_atomic(struct reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(atomics); i++)
        if (atomics[i].opcode == reader->at->opcode) {
            read_atomic(reader, &atomics[i]);
            return true;
        }
    switch (reader->at->opcode) {
    case SpvOpControlBarrier: read_barrier(reader); break;
    case SpvOpMemoryBarrier:  order_memory(reader, "__spirv_fence", 0); break;
    case SpvOpReadClockKHR:   read_clock(reader); break;
    default:                  return false;
    }
    return true;
}
