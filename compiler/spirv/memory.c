/* Translates SPIR-V's private variables, access chains, loads, stores and copies. */
#include "compiler/spirv/reader.h"

enum { MAX_ALIGNMENT = 1 << 16 };

enum {
    PLAIN_ACCESS_MASKS =
        SpvMemoryAccessVolatileMask | SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask,
    ALIASING_MASKS = SpvMemoryAccessAliasScopeINTELMaskMask | SpvMemoryAccessNoAliasINTELMaskMask,
};

struct access {
    uint32_t alignment; /* 0 stands for the natural alignment of the type. */
    bool is_volatile;
};

static uint32_t checked_alignment(struct reader *reader, uint64_t alignment)
{
    spirv_require(reader, alignment <= MAX_ALIGNMENT && !(alignment & (alignment - 1)),
                  "an alignment is too large or not a power of two");
    return alignment;
}

uint32_t spirv_stated_alignment(struct reader *reader, const struct entity *entity)
{
    const struct decorations *decorations = &entity->decorations;
    return checked_alignment(reader, decorations->alignment_id
                                         ? spirv_constant(reader, decorations->alignment_id)
                                         : decorations->alignment);
}

LLVMValueRef spirv_allocate(struct reader *reader, const struct type *type)
{
    LLVMTypeRef contents = spirv_sized(reader, type)->ir;
    LLVMBasicBlockRef current = LLVMGetInsertBlock(reader->builder),
                      entry = LLVMGetEntryBasicBlock(reader->function);
    LLVMPositionBuilder(reader->builder, entry, LLVMGetBasicBlockTerminator(entry));
    LLVMValueRef variable = LLVMBuildAlloca(reader->builder, contents, "");
    LLVMPositionBuilderAtEnd(reader->builder, current);
    return variable;
}

static void read_variable(struct reader *reader)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, type->kind == TYPE_POINTER && type->storage == SpvStorageClassFunction,
                  "a variable in a function must have the storage class Function");
    LLVMValueRef variable = spirv_allocate(reader, type->element);
    uint32_t alignment = spirv_stated_alignment(reader, spirv_entity(reader, reader->at->result));
    LLVMSetAlignment(variable, MAX(alignment, LLVMGetAlignment(variable)));
    if (reader->at->count > 1) {
        /* A constant aggregate is copied from a global, because LLVM would store it one scalar at a time. */
        LLVMValueRef value = spirv_value_as(reader, 1, type->element);
        if (type->element->depth && LLVMIsConstant(value)) {
            LLVMValueRef source =
                LLVMAddGlobalInAddressSpace(reader->ir, type->element->ir, "spirv.initial", SPACE_CONSTANT);
            LLVMSetInitializer(source, value);
            LLVMSetGlobalConstant(source, true);
            LLVMSetLinkage(source, LLVMPrivateLinkage);
            LLVMSetAlignment(source, LLVMGetAlignment(variable));
            LLVMBuildMemCpy(
                reader->builder, variable, LLVMGetAlignment(variable), source, LLVMGetAlignment(variable),
                spirv_number(reader->i64, LLVMABISizeOfType(reader->layout, type->element->ir)).ir);
        } else {
            LLVMBuildStore(reader->builder, value, variable);
        }
    }
    spirv_define(reader, variable);
}

/* Reads the optional memory operands that start at *next, and advances *next past them. They apply to the
 * pointer in operand `pointer`. */
static struct access read_access(struct reader *reader, uint32_t pointer, uint32_t *next)
{
    const struct entity *entity = spirv_entity(reader, spirv_word(reader, pointer));
    uint32_t mask = *next < reader->at->count ? spirv_word(reader, (*next)++) : 0;
    struct access access = {.alignment = entity->is_unaligned ? 1 : 0,
                            .is_volatile =
                                entity->decorations.is_volatile || mask & SpvMemoryAccessVolatileMask};
    if (mask & SpvMemoryAccessAlignedMask)
        access.alignment = checked_alignment(reader, spirv_word(reader, (*next)++));
    spirv_require(reader, !(mask & ~(PLAIN_ACCESS_MASKS | ALIASING_MASKS)),
                  "a memory operand is not supported");
    *next += __builtin_popcount(mask & ALIASING_MASKS); /* Each of these hints names a list of scopes. */
    return access;
}

static LLVMValueRef with_access(struct reader *reader, LLVMValueRef instruction, uint32_t next)
{
    struct access access = read_access(reader, 0, &next);
    if (access.alignment)
        LLVMSetAlignment(instruction, access.alignment);
    LLVMSetVolatile(instruction, access.is_volatile);
    return instruction;
}

static LLVMValueRef read_load(struct reader *reader)
{
    const struct entity *source = spirv_entity(reader, spirv_word(reader, 0));
    if (source->kind == ENTITY_BUILT_IN)
        return spirv_load_built_in(reader, source);
    LLVMValueRef pointer = spirv_value_of(reader, 0, TYPE_POINTER).ir;
    return with_access(
        reader,
        LLVMBuildLoad2(reader->builder, spirv_sized(reader, spirv_result_type(reader))->ir, pointer, ""), 1);
}

static struct value destination(struct reader *reader)
{
    struct value pointer = spirv_value_of(reader, 0, TYPE_POINTER);
    spirv_require(reader, LLVMGetPointerAddressSpace(pointer.type->ir) != SPACE_CONSTANT,
                  "constant memory cannot be written");
    return pointer;
}

static void read_store(struct reader *reader)
{
    LLVMValueRef pointer = destination(reader).ir;
    with_access(reader, LLVMBuildStore(reader->builder, spirv_value(reader, 1).ir, pointer), 2);
}

static void read_copy(struct reader *reader, bool is_sized)
{
    struct value to = destination(reader), from = spirv_value_of(reader, 1, TYPE_POINTER);
    struct value size =
        is_sized ? spirv_integer(reader, 2, reader->i64)
                 : spirv_number(reader->i64,
                                LLVMABISizeOfType(reader->layout, spirv_sized(reader, to.type->element)->ir));
    uint32_t first = is_sized ? 3 : 2, next = first;
    struct access writing = read_access(reader, 0, &next);
    /* A single set of memory operands applies to both pointers. */
    struct access reading = read_access(reader, 1, next < reader->at->count ? &next : &first);
    LLVMValueRef copy = LLVMBuildMemCpy(reader->builder, to.ir, MAX(writing.alignment, 1), from.ir,
                                        MAX(reading.alignment, 1), size.ir);
    LLVMSetOperand(copy, 3, spirv_number(reader->boolean, writing.is_volatile || reading.is_volatile).ir);
}

/* Translates an access chain. With `has_element`, the first index steps over whole objects, as in
 * OpPtrAccessChain. */
static void read_chain(struct reader *reader, bool has_element, bool is_in_bounds)
{
    struct value base = spirv_value_of(reader, 0, TYPE_POINTER);
    const struct type *type = spirv_sized(reader, base.type->element);
    bool is_unaligned = spirv_entity(reader, spirv_word(reader, 0))->is_unaligned;
    LLVMValueRef *indices = ARENA_NEW(reader->arena, LLVMValueRef, reader->at->count + 1);
    unsigned count = 0;
    indices[count++] =
        has_element ? spirv_value_of(reader, 1, TYPE_INTEGER).ir : spirv_number(reader->i64, 0).ir;
    for (uint32_t i = has_element ? 2 : 1; i < reader->at->count; i++) {
        if (type->kind == TYPE_STRUCT) {
            uint64_t member = spirv_constant(reader, spirv_word(reader, i));
            spirv_require(reader, member < type->count, "an index is outside its structure");
            indices[count++] = spirv_number(reader->i32, member).ir;
            is_unaligned |= type->is_packed;
            type = type->members[member];
        } else {
            spirv_require(reader, type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR,
                          "it has too many indices");
            indices[count++] = spirv_value_of(reader, i, TYPE_INTEGER).ir;
            type = type->element;
        }
    }
    spirv_define(reader,
                 LLVMBuildGEPWithNoWrapFlags(reader->builder, base.type->element->ir, base.ir, indices, count,
                                             "", is_in_bounds ? LLVMGEPFlagInBounds : 0));
    spirv_entity(reader, reader->at->result)->is_unaligned = is_unaligned;
}

static LLVMValueRef as_result(struct reader *reader, LLVMValueRef number)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, type->kind == TYPE_INTEGER, "its result is not an integer");
    return LLVMBuildIntCast2(reader->builder, number, type->ir, true, "");
}

static LLVMValueRef pointee_size(struct reader *reader, struct value pointer)
{
    return spirv_number(reader->i64,
                        LLVMABISizeOfType(reader->layout, spirv_sized(reader, pointer.type->element)->ir))
        .ir;
}

static LLVMValueRef read_difference(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    struct value left = spirv_value_of(reader, 0, TYPE_POINTER);
    LLVMValueRef right =
        LLVMBuildPtrToInt(builder, spirv_value_as(reader, 1, left.type), reader->i64->ir, "");
    LLVMValueRef bytes =
        LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, left.ir, reader->i64->ir, ""), right, "");
    return as_result(reader, LLVMBuildSDiv(builder, bytes, pointee_size(reader, left), ""));
}

bool spirv_read_memory(struct reader *reader)
{
    switch (reader->at->opcode) {
    case SpvOpVariable:               read_variable(reader); break;
    case SpvOpLoad:                   spirv_define(reader, read_load(reader)); break;
    case SpvOpStore:                  read_store(reader); break;
    case SpvOpCopyMemory:             read_copy(reader, false); break;
    case SpvOpCopyMemorySized:        read_copy(reader, true); break;
    case SpvOpAccessChain:            read_chain(reader, false, false); break;
    case SpvOpInBoundsAccessChain:    read_chain(reader, false, true); break;
    case SpvOpPtrAccessChain:         read_chain(reader, true, false); break;
    case SpvOpInBoundsPtrAccessChain: read_chain(reader, true, true); break;
    case SpvOpPtrDiff:                spirv_define(reader, read_difference(reader)); break;
    case SpvOpSizeOf:
        spirv_define(reader,
                     as_result(reader, pointee_size(reader, spirv_value_of(reader, 0, TYPE_POINTER))));
        break;
    default: return false;
    }
    return true;
}
