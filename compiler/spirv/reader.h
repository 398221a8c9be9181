/* The state of translating one SPIR-V module, and checked access to its ids and operands.
 *
 * No validator runs before the translation, so it trusts nothing in the module. Every mismatch ends in
 * spirv_fail, and LLVM is never given an operand of the wrong type. */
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
    TYPE_BFLOAT16, /* It is only stored and converted, and is an i16 in LLVM. */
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
    /* The type of an element, of a pointee, of a function's result, or of the image that is sampled. */
    const struct type *element;
    const struct type **members; /* The members of a structure, or a function's parameters. */
    uint64_t count;              /* The number of elements, members or parameters. */
    uint64_t scalar_count;       /* Bounds the scalars in the type; each aggregate adds one. */
    uint32_t depth;              /* How deeply arrays and structures nest in the type. */
    uint32_t bits;               /* The width of a number or a boolean; otherwise 0. */
    uint32_t matrix_use;         /* For a vector that stands for a cooperative matrix, its use plus one. */
    SpvStorageClass storage;
    SpvAccessQualifier access;
    uint32_t axes; /* The dimensions of an image, without the array index. */
    bool is_array, is_depth, is_packed;
    const char *name; /* "image2d_array" for an image; a structure's name, or NULL. */
};

struct value {
    LLVMValueRef ir;
    const struct type *type;
};

/* The decorations of an id. Zero means that a decoration is absent, so `spec_id`, `built_in` and `rounding`,
 * for which zero is a valid operand, hold the operand plus one. */
struct decorations {
    const char *linkage_name;
    SpvLinkageType linkage;
    uint64_t spec_id, built_in, rounding;
    uint32_t alignment, alignment_id, fast_math;
    uint32_t parameter; /* One bit for each SpvFunctionParameterAttribute. */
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

/* What an id stands for. Names and decorations precede definitions in a module, so an entity may have them
 * while its kind is still ENTITY_NONE. */
struct entity {
    enum entity_kind kind;
    const char *name;
    struct decorations decorations;
    struct value value;                   /* For a type, only value.type is set. */
    LLVMValueRef function;                /* The function that the id is local to, or NULL. */
    bool is_unaligned;                    /* The value points into a packed structure. */
    bool is_kernel;                       /* The function is an entry point. */
    bool is_ignored;                      /* The instruction set does not affect what a kernel computes. */
    LLVMBasicBlockRef block;              /* The block that a label starts. */
    LLVMBasicBlockRef last_block;         /* The block that ends it: one instruction may add blocks. */
    const struct instruction *definition; /* A function's OpFunction. */
};

struct reader {
    struct arena *arena;
    const struct compiler_target *target;
    const struct compiler_input *input;
    const struct options *options;
    struct spirv_support support;
    struct bytes *log;
    jmp_buf failure; /* Where spirv_fail jumps to. */

    struct instructions instructions;
    const struct instruction *at; /* The current instruction. */
    struct map entities;          /* Maps an id to its struct entity. */
    bool may_contract;            /* A multiplication and an addition may be fused. */

    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    LLVMValueRef function;      /* The function whose body is being translated, or NULL. */
    struct source_lines *lines; /* It is NULL unless source lines are wanted and the module has some. */
    const struct type *void_type, *boolean, *i32, *i64;
};

/* ---- reader.c ---- */

/* Logs an error about the current instruction, and abandons the translation. spirv_require does so unless
 * `condition` holds. */
_Noreturn void spirv_fail(struct reader *reader, const char *format, ...) PRINTF_LIKE(2);
void spirv_require(struct reader *reader, bool condition, const char *message);

/* Returns `name`, or the number as text if `name` is NULL. */
const char *spirv_name_or_number(struct reader *reader, const char *name, uint32_t number);

/* Returns the entity of an id, and creates an empty one if the id is new. */
struct entity *spirv_entity(struct reader *reader, uint32_t id);

/* Returns the entity of an id. Fails unless it is defined, has this kind, and is visible in the current
 * function. */
struct entity *spirv_find(struct reader *reader, uint32_t id, enum entity_kind kind);

/* Creates the entity for the current instruction's result. Fails if that id is defined already. */
struct entity *spirv_create(struct reader *reader, enum entity_kind kind);
const struct type *spirv_result_type(struct reader *reader);
const struct decorations *spirv_result_decorations(struct reader *reader);

/* Makes `value` the current instruction's result. Fails unless it has the instruction's result type. */
void spirv_define(struct reader *reader, LLVMValueRef value);

/* Calls spirv_define and returns true, unless `value` is NULL, which means that the caller did not recognise
 * the instruction. */
bool spirv_define_if_read(struct reader *reader, LLVMValueRef value);

/* These functions read operand word `index` of the current instruction, and fail if it is missing or has the
 * wrong type. spirv_text also gives the index of the word after the string, unless `next_index` is NULL. */
uint32_t spirv_word(struct reader *reader, uint32_t index);
const char *spirv_text(struct reader *reader, uint32_t index, uint32_t *next_index);
const struct type *spirv_type(struct reader *reader, uint32_t index);
struct value spirv_value(struct reader *reader, uint32_t index);
LLVMValueRef spirv_value_as(struct reader *reader, uint32_t index, const struct type *type);
struct value spirv_value_of(struct reader *reader, uint32_t index, enum type_kind kind);

/* Reads an operand that is a scalar of this kind, or a vector of such scalars. */
struct value spirv_vector_of(struct reader *reader, uint32_t index, enum type_kind kind);

/* Reads an integer operand, and truncates or zero-extends it to the type `converted_to`. */
struct value spirv_integer(struct reader *reader, uint32_t index, const struct type *converted_to);

/* Returns the value of the integer constant with this id. */
uint64_t spirv_constant(struct reader *reader, uint32_t id);

static inline const struct type *spirv_scalar(const struct type *type)
{
    return type->kind == TYPE_VECTOR ? type->element : type;
}

static inline uint32_t spirv_components(const struct type *type)
{
    return type->kind == TYPE_VECTOR ? type->count : 1;
}

static inline struct value spirv_number(const struct type *type, uint64_t number)
{
    return (struct value){LLVMConstInt(type->ir, number, false), type};
}

/* ---- support.c ---- */

/* Returns the OpenCL extension or feature on which a capability depends, or NULL if there is none. */
const char *spirv_capability_needs(uint32_t capability);

/* ---- lines.c ---- */

/* spirv_lines_follow gives the builder the source line of the current instruction. It must see each
 * instruction of a function up to its OpFunctionEnd. The other two enclose the whole translation, even one
 * that fails. */
void spirv_lines_start(struct reader *reader);
void spirv_lines_follow(struct reader *reader);
void spirv_lines_finish(struct reader *reader);

/* ---- types.c ---- */

const struct type *spirv_number_type(struct reader *reader, enum type_kind kind, uint32_t bits);
const struct type *spirv_vector_type(struct reader *reader, const struct type *scalar, uint32_t components);
const struct type *spirv_pointer_type(struct reader *reader, SpvStorageClass storage,
                                      const struct type *pointee);

/* Returns `type`, or fails if it has no size. */
const struct type *spirv_sized(struct reader *reader, const struct type *type);

/* Returns the number of components of a vector type as text, or "" for any other type. */
const char *spirv_width_suffix(struct reader *reader, const struct type *type);

/* Returns the name of a type in OpenCL C. */
const char *spirv_type_name(struct reader *reader, const struct type *type, bool is_signed);

/* ---- calls.c ---- */

/* Calls an overloaded built-in function, and fails if the library has no such overload. SPIR-V's integers
 * have no sign, so `signs` gives a letter for each argument: s for signed, u for unsigned, k for a pointer
 * to const signed data, and c for one to const unsigned data. The last letter applies to all further
 * arguments. */
struct value spirv_call(struct reader *reader, const struct type *result, const char *name, const char *signs,
                        const struct value *arguments, size_t count);

/* Calls the built-in function with exactly this symbol. */
struct value spirv_call_symbol(struct reader *reader, const struct type *result, const char *symbol,
                               const struct value *arguments, size_t count);

/* Expands to the `arguments` and `count` of the two functions above. */
#define SPIRV_LIST(...) (struct value[]){__VA_ARGS__}, COUNT_OF(((struct value[]){__VA_ARGS__}))

struct value spirv_to_generic(struct reader *reader, struct value pointer);

/* ---- intrinsics.c ---- */

/* Whether an entity is an imported function that stands for one of the accepted LLVM intrinsics. */
bool spirv_is_imported_intrinsic(const struct entity *entity);

/* Translates the current OpFunctionCall, whose callee is such an import. */
void spirv_call_intrinsic(struct reader *reader, const struct entity *import);

/* ---- The classes of instructions ---- */

/* Each function translates the current instruction, or returns false if that is not of its class. */
bool spirv_read_annotation(struct reader *reader);
bool spirv_read_type(struct reader *reader);
bool spirv_read_matrix(struct reader *reader); /* It must be tried before constants and composites. */
bool spirv_read_constant(struct reader *reader);
bool spirv_read_arithmetic(struct reader *reader);
bool spirv_read_bits(struct reader *reader);
bool spirv_read_conversion(struct reader *reader);
bool spirv_read_composite(struct reader *reader);
bool spirv_read_memory(struct reader *reader);
bool spirv_read_extended(struct reader *reader);
bool spirv_read_image(struct reader *reader);
bool spirv_read_group(struct reader *reader);
bool spirv_read_intel_sub_group(struct reader *reader);
bool spirv_read_atomic(struct reader *reader);
bool spirv_read_pipe(struct reader *reader);
bool spirv_read_enqueue(struct reader *reader);

/* ---- Functions that several classes use ---- */

/* Returns the suffix, such as "_rte", for an SpvFPRoundingMode. */
const char *spirv_rounding_suffix(struct reader *reader, uint64_t mode);

/* These functions treat a scalar as a vector of one component. To start a new vector, pass NULL as
 * `whole`. */
struct value spirv_get_component(struct reader *reader, struct value value, uint32_t component);
LLVMValueRef spirv_set_component(struct reader *reader, const struct type *type, LLVMValueRef whole,
                                 uint32_t component, LLVMValueRef scalar);

/* Adds a private variable to the entry block of the current function. */
LLVMValueRef spirv_allocate(struct reader *reader, const struct type *type);

/* Returns the alignment that an entity's decorations state, or 0. */
uint32_t spirv_stated_alignment(struct reader *reader, const struct entity *entity);

/* Returns the value of a built-in variable, by calling the matching work-item function. */
LLVMValueRef spirv_load_built_in(struct reader *reader, const struct entity *variable);

/* Gives a function or a variable the name and the linkage that its decorations ask for. */
void spirv_link(struct reader *reader, const struct entity *entity, LLVMValueRef global);

/* Both functions expect the reader at an OpFunction. spirv_declare_function leaves it there, and
 * spirv_read_function leaves it at the OpFunctionEnd. */
void spirv_declare_function(struct reader *reader);
void spirv_read_function(struct reader *reader);

/* Creates the kernel for the current OpEntryPoint. All functions must be declared, and none translated
 * yet. */
void spirv_read_kernel(struct reader *reader);
