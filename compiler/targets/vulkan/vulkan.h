/* The passes from a prepared kernel to Vulkan's SPIR-V, in the order in which generate.c runs them. Each
 * rewrites LLVM IR, until only what emit/ can translate directly is left. docs/vulkan-compiler.md gives an
 * overview. */
#pragma once

#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"
#include "compiler/targets/vulkan/launch.h"

#include <spirv/unified1/spirv.h>

/* ---- Memory ---- */

/* The address space of private memory, once vulkan_resolve_generic_pointers has told it from the others. */
enum { SPACE_PRIVATE = 5 };

/* A pointer has the same 64 bits in every address space. A global pointer is a device address. Any other has
 * a tag in its top byte, and an offset in its lower half. */
enum { TAG_SHIFT = 56, LOCAL_TAG = 0x40, PRIVATE_TAG = 0x20 };

/* The widest access, in bytes. Variables in memory have at least this alignment. */
enum { WIDEST_ACCESS = 16 };

/* A SPIR-V variable that holds local or private memory. */
struct vulkan_array {
    unsigned number; /* in vulkan.arrays */
    unsigned space;
    LLVMTypeRef element;
    uint32_t start, size;  /* the offsets of its space that it covers */
    bool has_arguments;    /* It goes on over the dynamic local memory. */
    LLVMValueRef function; /* the only one that uses a private array, or NULL */
};

/* ---- The functions that stand for SPIR-V ---- */

/* i32 (i32 built_in, i32 component) reads an input of the shader, or the size of the kernel's groups. */
#define VULKAN_INPUT "vulkan.input"
/* i32 (i32 word) reads the push constants. */
#define VULKAN_PUSHED "vulkan.pushed"
/* ptr (i32 array, i32 index) points into an array. Only accesses of the array's element type use it. */
#define VULKAN_ELEMENT "vulkan.element"
/* These are followed by the number of an instruction, whose operands are the arguments. The prefix lets the
 * target's built-ins call them too. */
#define VULKAN_INSTRUCTION "__weft_elementwise_spirv_"
#define VULKAN_GLSL_INSTRUCTION "__weft_elementwise_glsl_"

/* These numbers are missing from the oldest SPIR-V headers with which Weft builds. */
enum { OP_FMA = 4427, CAPABILITY_FMA = 6030, EXECUTION_MODE_MAXIMALLY_RECONVERGES = 6023 };

/* ---- The passes ---- */

struct vulkan {
    struct job *job;
    struct arena *arena;
    struct vulkan_processor processor;
    struct vulkan_facts *facts;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout;
    LLVMTypeRef i1, i8, i16, i32, i64, f32;
    LLVMValueRef entry; /* void (ptr block) */
    bool has_failed;    /* The log has the reason. */

    ARRAY(struct vulkan_array *) arrays;
    struct map array_of_access;
    struct map offsets;        /* belongs to offsets.c */
    uint32_t pushed_size;      /* in bytes */
    bool orders_global_memory; /* A barrier, fence or atomic orders other accesses to global memory. */
    struct {
        char *data;
        ARRAY(uint32_t) addresses; /* the offsets of the pointers in `data` */
    } constants;
};

/* The target_class.generate of this target. */
bool vulkan_generate(struct job *job);

bool vulkan_define_arithmetic(struct vulkan *vulkan, LLVMValueRef item);
void vulkan_choose_inlined_calls(struct vulkan *vulkan, LLVMValueRef item);
void vulkan_build_entry(struct vulkan *vulkan, LLVMValueRef item);
void vulkan_read_header(struct vulkan *vulkan);

/* The passes below run on optimised code. */
bool vulkan_schedule_spin_loops(struct vulkan *vulkan);
void vulkan_lower_opaque_values(struct vulkan *vulkan);
void vulkan_expand_copies(struct vulkan *vulkan);
void vulkan_expand_reductions(struct vulkan *vulkan);
bool vulkan_merge_accesses(struct vulkan *vulkan);
void vulkan_place_constants(struct vulkan *vulkan);
void vulkan_push_arguments(struct vulkan *vulkan);
void vulkan_resolve_generic_pointers(struct vulkan *vulkan);
void vulkan_lower_atomics(struct vulkan *vulkan);
void vulkan_lower_barriers(struct vulkan *vulkan);
void vulkan_keep_loops_apart(struct vulkan *vulkan);
void vulkan_lower_sub_groups(struct vulkan *vulkan);
void vulkan_place_variables(struct vulkan *vulkan);
void vulkan_split_accesses(struct vulkan *vulkan);
void vulkan_store_to_chosen_elements(struct vulkan *vulkan);

/* These three run in turn on each scalar instruction, with the builder before it, until none changes
 * anything. They return a replacement, which is the instruction itself if it is only to be deleted, or NULL.
 */
LLVMValueRef vulkan_expand_intrinsic(struct vulkan *vulkan, LLVMValueRef instruction);
LLVMValueRef vulkan_legalize_sign(struct vulkan *vulkan, LLVMValueRef instruction);
LLVMValueRef vulkan_legalize_half(struct vulkan *vulkan, LLVMValueRef instruction);
LLVMValueRef vulkan_legalize_integer(struct vulkan *vulkan, LLVMValueRef instruction);

/* Appends the SPIR-V module to the job's image. */
void vulkan_emit(struct vulkan *vulkan);
void vulkan_show_code(const struct vulkan *vulkan);

/* ---- What the passes provide for each other ---- */

/* Replaces an atomic access by accesses to the aligned word of `size` bytes that contains it. */
void vulkan_widen_atomic(struct vulkan *vulkan, LLVMValueRef atomic, unsigned size);

/* Builds (offset + distance) / unit in 32 bits, before a local or private access that has this offset. The
 * unit is a power of two. */
LLVMValueRef vulkan_index(struct vulkan *vulkan, LLVMValueRef access, int64_t distance, unsigned unit);

struct vulkan_array *vulkan_add_array(struct vulkan *vulkan, struct vulkan_array array);

/* Returns the type in which an array holds `size` bytes, which is a power of two up to WIDEST_ACCESS. */
LLVMTypeRef vulkan_unit_type(const struct vulkan *vulkan, unsigned size);

/* Returns the number that a constant integer or pointer expression adds to the address of *variable, which is
 * NULL if it names none. */
uint64_t vulkan_evaluate(struct vulkan *vulkan, LLVMValueRef constant, LLVMValueRef *variable);

/* ---- Support ---- */

/* Fails the job. The message completes the sentence "kernel 'NAME' ...". Only the first is kept. */
void vulkan_refuse(struct vulkan *vulkan, const char *format, ...) PRINTF_LIKE(2);

static inline bool vulkan_has(const struct vulkan *vulkan, uint32_t features)
{
    return (vulkan->processor.features & features) == features;
}

/* The features with which halves are computed by the device's own instructions. */
enum { VULKAN_NATIVE_HALF = VULKAN_FLOAT16 | VULKAN_DENORMALS16 | VULKAN_ROUND_TO_EVEN16 };

/* Calls `visit` with the builder just before each instruction that the module has now. It may delete that
 * instruction, and split its block. */
void vulkan_visit(struct vulkan *vulkan, void (*visit)(struct vulkan *, LLVMValueRef instruction));

/* Lists the module's instructions that pass a test. */
value_list vulkan_find(struct vulkan *vulkan, bool (*test)(LLVMValueRef instruction));

/* Calls a function that is declared on first use. A pure one depends on its arguments alone. */
LLVMValueRef vulkan_call(struct vulkan *vulkan, const char *name, bool is_pure, LLVMTypeRef result,
                         LLVMValueRef *arguments, unsigned count);

/* Calls the function whose name is `prefix`, which is one of those above, and `number`. */
LLVMValueRef vulkan_instruction(struct vulkan *vulkan, const char *prefix, unsigned number, bool is_pure,
                                LLVMTypeRef result, LLVMValueRef *arguments, unsigned count);

LLVMValueRef vulkan_input(struct vulkan *vulkan, SpvBuiltIn built_in, unsigned component);

/* Builds the 64-bit address that two words of the push constants hold. */
LLVMValueRef vulkan_pushed_address(struct vulkan *vulkan, unsigned first_word);

/* Builds the test whether a pointer has a tag. */
LLVMValueRef vulkan_has_tag(struct vulkan *vulkan, LLVMValueRef pointer, unsigned tag);

/* Builds the pointer that lies `distance` bytes further. */
LLVMValueRef vulkan_advance(struct vulkan *vulkan, LLVMValueRef pointer, LLVMValueRef distance);

/* Converts between two types that are no aggregates, as a store of one and a load of the other would. They
 * take the same number of bytes. */
LLVMValueRef vulkan_reinterpret(struct vulkan *vulkan, LLVMValueRef value, LLVMTypeRef type);

/* The type of the value that a load, store or atomic instruction accesses. */
LLVMTypeRef vulkan_accessed_type(LLVMValueRef access);

/* The memory order of an atomic access or a fence. For a compare-and-exchange it covers both outcomes. */
LLVMAtomicOrdering vulkan_ordering(LLVMValueRef atomic);

/* Whether a load reads memory that does not change during the launch. */
bool vulkan_is_invariant(LLVMValueRef load);

/* The alignment of the address that lies `distance` bytes after one with `alignment`. */
static inline unsigned alignment_at(uint64_t alignment, uint64_t distance)
{
    return 1U << __builtin_ctzll(alignment | distance | WIDEST_ACCESS);
}

static inline LLVMValueRef vulkan_u32(const struct vulkan *vulkan, uint32_t value)
{
    return LLVMConstInt(vulkan->i32, value, false);
}

static inline LLVMValueRef vulkan_u64(const struct vulkan *vulkan, uint64_t value)
{
    return LLVMConstInt(vulkan->i64, value, false);
}

static inline LLVMTypeRef vulkan_integer_type(const struct vulkan *vulkan, unsigned bits)
{
    return LLVMIntTypeInContext(vulkan->job->context, bits);
}

static inline LLVMTypeRef vulkan_pointer_type(const struct vulkan *vulkan, unsigned space)
{
    return LLVMPointerTypeInContext(vulkan->job->context, space);
}

static inline LLVMTypeKind kind_of(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value));
}

static inline LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

/* Returns an integer constant of the type that `model` has. */
static inline LLVMValueRef constant_like(LLVMValueRef model, uint64_t value)
{
    return LLVMConstInt(LLVMTypeOf(model), value, false);
}
