/* The state of lowering one module, and checked access to it. Nothing here trusts the module: whatever does
 * not fit ends in spirv_fail, so that LLVM is never handed operands of the wrong type. */
#pragma once

#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/pipeline/options.h"
#include "compiler/spirv/parse.h"

#include <llvm-c/Target.h>

enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_VECTOR,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_OPAQUE,
    TYPE_POINTER,
    TYPE_FUNCTION,
    TYPE_IMAGE,
    TYPE_SAMPLER,
    TYPE_SAMPLED_IMAGE,
    TYPE_PIPE,
    TYPE_EVENT,
    TYPE_RESERVATION,
    TYPE_QUEUE,
    TYPE_DEVICE_EVENT,
};

struct type {
    enum type_kind kind;
    LLVMTypeRef ir;
    const struct type *element;  /* also the pointee, the result of a function, or the sampled image */
    const struct type **members; /* or parameters */
    uint64_t count;              /* of elements or members */
    uint64_t leaves;             /* the scalars in it, with an empty structure as one */
    uint32_t depth;              /* of nesting */
    uint32_t bits;               /* of a number */
    SpvStorageClass storage;
    SpvAccessQualifier access;
    uint32_t axes; /* of an image */
    bool is_array, is_depth, is_packed;
    const char *name; /* of an image as in "image2d_array", or of a structure if it has one */
};

struct value {
    LLVMValueRef ir;
    const struct type *type;
};

/* A zero stands for none, so numbers that may be zero are stored plus one. */
struct decorations {
    const char *linkage_name;
    SpvLinkageType linkage;
    uint64_t spec_id, built_in, rounding;
    uint32_t alignment, alignment_id, fast_math;
    uint32_t parameter; /* a bit for each SpvFunctionParameterAttribute */
    bool is_packed, is_saturated, is_constant, is_volatile, is_restricted, no_signed_wrap, no_unsigned_wrap;
};

enum entity_kind {
    ENTITY_NONE,
    ENTITY_TYPE,
    ENTITY_VALUE,
    ENTITY_BUILT_IN,
    ENTITY_FUNCTION,
    ENTITY_LABEL,
    ENTITY_SET
};

/* What an id stands for. */
struct entity {
    enum entity_kind kind;
    const char *name;
    struct decorations decorations;
    struct value value;      /* a type has only value.type */
    LLVMValueRef function;   /* that it belongs to, or NULL */
    bool is_unaligned;       /* a pointer into a packed structure */
    bool is_kernel;          /* a function that is an entry point */
    bool is_ignored;         /* an instruction set with no effect on what a kernel does */
    LLVMBasicBlockRef block; /* of a label */
    LLVMBasicBlockRef last_block;
    const struct instruction *definition; /* of a function */
};

struct reader {
    struct arena *arena;
    const struct compiler_target *target;
    const struct compiler_input *input;
    const struct options *options;
    struct bytes *log;
    jmp_buf failure;

    struct instructions instructions;
    const struct instruction *at; /* the one being lowered */
    struct map entities;
    bool may_contract;

    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    const struct type *void_type, *boolean, *i32, *i64;
};

/* ---- reader.c ---- */

_Noreturn void spirv_fail(struct reader *reader, const char *format, ...) PRINTF_LIKE(2);
void spirv_require(struct reader *reader, bool condition, const char *complaint);

/* The entity of an id, made on first mention. */
struct entity *spirv_entity(struct reader *reader, uint32_t id);

/* The entity that an id must already be. */
struct entity *spirv_find(struct reader *reader, uint32_t id, enum entity_kind kind);

/* The current instruction's result, which must be new. */
struct entity *spirv_create(struct reader *reader, enum entity_kind kind);
const struct type *spirv_result_type(struct reader *reader);
const struct decorations *spirv_result_decorations(struct reader *reader);
void spirv_define(struct reader *reader, LLVMValueRef value);
/* Returns false for NULL, which stands for an instruction of another family. */
bool spirv_define_if_read(struct reader *reader, LLVMValueRef value);

/* Operands of the current instruction. */
uint32_t spirv_word(struct reader *reader, uint32_t index);
const char *spirv_text(struct reader *reader, uint32_t index, uint32_t *next_index);
const struct type *spirv_type(struct reader *reader, uint32_t index);
struct value spirv_value(struct reader *reader, uint32_t index);
LLVMValueRef spirv_value_as(struct reader *reader, uint32_t index, const struct type *type);
struct value spirv_value_of(struct reader *reader, uint32_t index, enum type_kind kind);
/* The same, or a vector of that kind. */
struct value spirv_lanes_of(struct reader *reader, uint32_t index, enum type_kind kind);
struct value spirv_integer(struct reader *reader, uint32_t index, const struct type *converted_to);
uint64_t spirv_constant(struct reader *reader, uint32_t id);

static inline const struct type *spirv_scalar(const struct type *type)
{
    return type->kind == TYPE_VECTOR ? type->element : type;
}

static inline uint32_t spirv_lanes(const struct type *type)
{
    return type->kind == TYPE_VECTOR ? type->count : 1;
}

static inline struct value spirv_number(const struct type *type, uint64_t number)
{
    return (struct value){LLVMConstInt(type->ir, number, false), type};
}

/* ---- types.c ---- */

const struct type *spirv_number_type(struct reader *reader, enum type_kind kind, uint32_t bits);
const struct type *spirv_vector_type(struct reader *reader, const struct type *scalar, uint32_t lanes);
const struct type *spirv_pointer_type(struct reader *reader, SpvStorageClass storage,
                                      const struct type *pointee);
const struct type *spirv_sized(struct reader *reader, const struct type *type);

/* As OpenCL C spells it. */
const char *spirv_type_name(struct reader *reader, const struct type *type, bool is_signed);

/* ---- calls.c ---- */

/* Calls an overloaded built-in. `signs` has a letter for each argument, and its last one repeats: s for
 * signed, u for unsigned, and k for a pointer to constant signed data. */
struct value spirv_call(struct reader *reader, const struct type *result, const char *name, const char *signs,
                        const struct value *arguments, size_t count);

/* Calls a built-in by its symbol. */
struct value spirv_call_plain(struct reader *reader, const struct type *result, const char *symbol,
                              const struct value *arguments, size_t count);

#define SPIRV_LIST(...) (struct value[]){__VA_ARGS__}, COUNT_OF(((struct value[]){__VA_ARGS__}))

struct value spirv_to_generic(struct reader *reader, struct value pointer);

/* ---- The families of instructions. Each returns false for an instruction that is not its own. ---- */

bool spirv_read_annotation(struct reader *reader);
bool spirv_read_type(struct reader *reader);
bool spirv_read_constant(struct reader *reader);
bool spirv_read_arithmetic(struct reader *reader);
bool spirv_read_bits(struct reader *reader);
bool spirv_read_conversion(struct reader *reader);
bool spirv_read_composite(struct reader *reader);
bool spirv_read_memory(struct reader *reader);
bool spirv_read_extended(struct reader *reader);
bool spirv_read_image(struct reader *reader);
bool spirv_read_group(struct reader *reader);
bool spirv_read_atomic(struct reader *reader);
bool spirv_read_pipe(struct reader *reader);
bool spirv_read_enqueue(struct reader *reader);

/* ---- What families share ---- */

/* conversions.c: "_rte" and so on. */
const char *spirv_rounding_suffix(struct reader *reader, uint64_t mode);

/* composites.c: a scalar is its own only lane. Setting a lane of NULL starts a value. */
struct value spirv_get_lane(struct reader *reader, struct value value, uint32_t lane);
LLVMValueRef spirv_set_lane(struct reader *reader, const struct type *type, LLVMValueRef whole, uint32_t lane,
                            LLVMValueRef scalar);

/* memory.c: a variable of the current function. */
LLVMValueRef spirv_allocate(struct reader *reader, const struct type *type);
uint32_t spirv_stated_alignment(struct reader *reader, const struct entity *entity);

/* work_items.c: the present value of a built-in variable. */
LLVMValueRef spirv_load_built_in(struct reader *reader, const struct entity *variable);

/* linkage.c: names a function or variable, and sets its linkage. */
void spirv_link(struct reader *reader, const struct entity *entity, LLVMValueRef global);

/* functions.c: both start at OpFunction, and the second stops at OpFunctionEnd. */
void spirv_declare_function(struct reader *reader);
void spirv_read_function(struct reader *reader);

/* kernels.c: at OpEntryPoint, once the functions are declared. */
void spirv_read_kernel(struct reader *reader);
