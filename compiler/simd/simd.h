/* The whole-function vectoriser: what its stages share. docs/vectoriser.md walks through them. */
#pragma once

#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"

#include <llvm-c/Target.h>

enum { SIMD_MAX_WIDTH = 64, SIMD_MAX_ROWS = 8 };

/* What the processor's vector unit can do. */
struct simd_machine {
    unsigned vector_bits, registers;
    bool has_mask_registers; /* and with them masked access to any element size, and scatters */
    bool has_masked_access;  /* to elements of 4 and 8 bytes */
    bool has_gathers;
    bool converts_longs; /* to and from doubles */
    bool scatters_are_fast;
    const char *stream_fence; /* the intrinsic that orders stores that bypass the cache */
};

/* Which work-items share a vector: a tile of the group, `columns` along one dimension by `rows` along
 * another. Lane n is column n % columns of row n / columns. All three numbers are powers of two. */
struct simd_layout {
    unsigned width, columns, rows;
    unsigned dimensions[3]; /* of the columns, of the rows, and the remaining one */
    bool linear;            /* instead one row of consecutive linear local ids */
    bool packed; /* the kernel's own vector types stay in memory order, and are not split into components */
};

struct simd {
    struct job *job;
    struct arena *arena;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTargetDataRef data;
    LLVMTypeRef i1, i8, i32, i64, pointer;
    struct simd_machine machine;
    struct simd_layout layout;
    LLVMValueRef kernel; /* runs one work-item, and after simd_emit one vector; its parameter is the block */
    bool uses_sub_groups;
    bool for_debugger; /* the code stays as it was written, at width 1 */
    bool private_is_wide;
    bool spins; /* it may wait in a loop for another work-item */
};

/* Turns the prepared kernel into a cpu_entry and fills in job->code->facts. On failure the log says why. */
bool simd_compile(struct job *job, LLVMValueRef kernel, struct simd_machine machine);

/* ---- The stages, in order ---- */

struct analyses;
struct analysis;

void simd_place_local_memory(struct simd *simd);
bool simd_mark_spin_loops(struct simd *simd);

/* The most instructions that a work-item can run, or 0 if no bound can be proved. */
uint32_t simd_instruction_bound(struct simd *simd);
bool simd_is_scalar(const struct simd *simd);
bool simd_schedule_lanes(struct simd *simd);
void simd_expand_block_copies(struct simd *simd);
void simd_linearise_ids(struct simd *simd);
bool simd_loops_vectorise_better(const struct analysis *kernel);
bool simd_choose_layout(struct simd *simd, struct analyses *analyses);
bool simd_mark_row_walks(const struct analysis *kernel); /* returns whether there are any */
void simd_merge_accesses(struct simd *simd, const struct analyses *analyses);
void simd_narrow(const struct analyses *analyses);
void simd_widen_private_memory(struct simd *simd);
void simd_guard_divisions(struct simd *simd);
void simd_mark_streams(const struct analysis *kernel);
bool simd_emit(struct simd *simd);
void simd_relax_accesses(struct simd *simd);
bool simd_build_entry(struct simd *simd);
void simd_order_sums(struct simd *simd);
void simd_hide_store_masks(struct simd *simd);

bool simd_run_passes(struct simd *simd, const char *pipeline);

/* ---- Primitives ---- */

/* Those of builtins/primitives.h and the vectoriser's own. After simd_emit an id is that of lane 0. */
enum primitive {
    PRIMITIVE_NONE,
    PRIMITIVE_GLOBAL_ID,
    PRIMITIVE_LOCAL_ID,
    PRIMITIVE_SUB_GROUP_ID,
    PRIMITIVE_ROOM, /* i32 (i32 axis): how many of the vector's columns (0) or rows (1) exist, or more */
    PRIMITIVE_GROUP_ID,
    PRIMITIVE_LOCAL_BASE, /* ptr addrspace(3) (): the start of local memory */
    PRIMITIVE_LANE,
    PRIMITIVE_IS_LOCAL,
    PRIMITIVE_IS_PRIVATE,
    PRIMITIVE_CLOCK,
    PRIMITIVE_BARRIER,
    PRIMITIVE_YIELD, /* void (): lets the group's other vectors run */
    PRIMITIVE_SUB_GROUP_BARRIER,
    PRIMITIVE_ACTIVE_LANES,
    PRIMITIVE_BALLOT,
    PRIMITIVE_SHUFFLE,
};

enum primitive primitive_of(LLVMValueRef value);
bool primitive_is_used(const struct simd *simd, enum primitive primitive);

/* The constant first argument of an id or of PRIMITIVE_ROOM. */
unsigned primitive_dimension(LLVMValueRef call);

/* Calls a primitive that takes nothing or, for ids and room, a dimension. */
LLVMValueRef primitive_call(struct simd *simd, enum primitive primitive, unsigned dimension);

static inline bool primitive_tells_position(enum primitive primitive)
{
    return primitive >= PRIMITIVE_GLOBAL_ID && primitive <= PRIMITIVE_ROOM;
}

/* A function of the target's whose name starts so only computes, takes operands of its result's type, and has
 * a form for vectors of any length under its name with any suffix. */
#define ELEMENTWISE_PREFIX "__weft_each_"

LLVMValueRef simd_declare_pure(struct simd *simd, const char *name, LLVMTypeRef type);

/* ---- The launch ---- */

/* Zero if it is not known. */
uint32_t simd_known_local_size(const struct simd *simd, unsigned dimension);

/* A power of two that divides the local size. */
uint32_t simd_local_size_multiple(const struct simd *simd, unsigned dimension);

/* These read the header through the first parameter of the function being built, and give an i64. */
LLVMValueRef simd_header_field(struct simd *simd, size_t offset, LLVMTypeRef type);
LLVMValueRef simd_local_size(struct simd *simd, unsigned dimension);
LLVMValueRef simd_first_global_id(struct simd *simd, unsigned dimension, LLVMValueRef group_id);

/* ---- Building IR ---- */

static inline LLVMValueRef simd_i32(const struct simd *simd, int64_t value)
{
    return LLVMConstInt(simd->i32, (uint32_t)value, false);
}

static inline LLVMValueRef simd_i64(const struct simd *simd, int64_t value)
{
    return LLVMConstInt(simd->i64, value, false);
}

static inline bool type_is(LLVMTypeRef type, LLVMTypeKind kind)
{
    return LLVMGetTypeKind(type) == kind;
}

static inline bool type_is_aggregate(LLVMTypeRef type)
{
    return type_is(type, LLVMStructTypeKind) || type_is(type, LLVMArrayTypeKind);
}

/* A scalar counts as a vector of one. */
static inline unsigned type_length(LLVMTypeRef type)
{
    return type_is(type, LLVMVectorTypeKind) ? LLVMGetVectorSize(type) : 1;
}

static inline LLVMTypeRef type_element(LLVMTypeRef type)
{
    return type_is(type, LLVMVectorTypeKind) ? LLVMGetElementType(type) : type;
}

static inline uint64_t power_of_two_above(uint64_t value)
{
    return value <= 1 ? 1 : (uint64_t)2 << (63 - __builtin_clzll(value - 1));
}

unsigned type_field_count(LLVMTypeRef aggregate);
LLVMTypeRef type_field(LLVMTypeRef aggregate, unsigned index);

/* The integer of that type with the low bits of `value`. */
LLVMValueRef simd_constant(LLVMTypeRef type, int64_t value);

/* Whether `value` is an integer constant of at most 64 bits; if so, its signed value. */
bool simd_is_constant(LLVMValueRef value, int64_t *number);

LLVMValueRef simd_current_function(const struct simd *simd);
LLVMBasicBlockRef simd_new_block(const struct simd *simd, const char *name);

/* An alloca at the top of the function being built. */
LLVMValueRef simd_variable(struct simd *simd, LLVMTypeRef type);

static inline LLVMValueRef simd_read(const struct simd *simd, LLVMValueRef variable)
{
    return LLVMBuildLoad2(simd->builder, LLVMGetAllocatedType(variable), variable, "");
}

/* One that is used within one instruction's expansion, so that it need not outlive a barrier. */
LLVMValueRef simd_scratch(struct simd *simd, LLVMTypeRef type);

/* Before the terminator, if there is one. */
void simd_position_at_end(struct simd *simd, LLVMBasicBlockRef block);

/* Marks a branch as nearly always taking its first way. */
void simd_expect(LLVMValueRef branch);

/* Whether branch weights say that `from` hardly ever goes to `to`. */
bool simd_is_unlikely(LLVMBasicBlockRef from, LLVMBasicBlockRef to);

/* Returns `instruction`. */
LLVMValueRef simd_copy_alias_scopes(LLVMValueRef instruction, LLVMValueRef model);

uint64_t simd_variable_size(const struct simd *simd, LLVMValueRef variable);
void simd_drop_lifetime_markers(LLVMValueRef variable);

/* Stores an instruction's value in `variable`, and makes its users in other blocks load it from there. */
void simd_demote(struct simd *simd, LLVMValueRef instruction, LLVMValueRef variable);

/* Rounds up. */
LLVMValueRef simd_align_pointer(struct simd *simd, LLVMValueRef pointer, unsigned alignment);
LLVMValueRef simd_offset_pointer(struct simd *simd, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef simd_load(struct simd *simd, LLVMTypeRef type, LLVMValueRef pointer, unsigned alignment);
LLVMValueRef simd_store(struct simd *simd, LLVMValueRef value, LLVMValueRef pointer, unsigned alignment);

/* Calls an intrinsic that is overloaded on the type of its first argument alone. */
LLVMValueRef simd_intrinsic(struct simd *simd, const char *name, unsigned count, LLVMValueRef *arguments);

/* Marks are empty metadata. */
void simd_mark(LLVMValueRef instruction, const char *mark);
bool simd_is_marked(LLVMValueRef instruction, const char *mark);

/* On a load or store: the memory belongs to this vector, and every lane's element of it exists. */
#define MARK_PRIVATE "weft.private"

/* On a store: nothing is likely to read it while it could still be in the cache. */
#define MARK_STREAMING "weft.streaming"

/* On a load or store: the memory that follows will be needed, after a while or almost at once. */
#define MARK_PREFETCH_NEAR "weft.prefetch.near"
#define MARK_PREFETCH_FAR "weft.prefetch.far"

/* On an alloca from simd_scratch. */
#define MARK_SCRATCH "weft.scratch"

/* The type that a load, store or atomic instruction moves; NULL for others. */
LLVMTypeRef access_type(LLVMValueRef instruction);

/* Neither volatile nor atomic. */
bool access_is_plain(LLVMValueRef instruction);

/* Whether an instruction only computes: it touches no memory, and may run when it need not. */
bool instruction_is_pure(LLVMValueRef instruction);

/* Pure, or a load from memory that does not change. */
bool instruction_is_repeatable(LLVMValueRef instruction);

/* Roughly, in simple instructions. */
unsigned instruction_cost(LLVMValueRef instruction);

#define BY_LANE_ATTRIBUTE "weft-by-lane"
bool function_is_marked_by_lane(LLVMValueRef function);

/* A function stays scalar if it is marked so, or is cold and calls no other. */
bool function_runs_by_lane(LLVMValueRef function);

/* A getelementptr as a sum of bytes. */
struct offset_sum {
    int64_t constant;
    ARRAY(struct offset_term {
        LLVMValueRef index;
        int64_t scale;
    })
    terms;
};

void offset_sum_add(const struct simd *simd, struct offset_sum *sum, LLVMValueRef element_pointer);

/* Whether a value is the block plus a constant; if so, which. */
bool simd_block_offset(const struct simd *simd, LLVMValueRef pointer, int64_t *offset);
