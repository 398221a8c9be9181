/* The whole-function vectoriser turns a kernel that runs one work-item into a function that runs whole
 * work-groups, with neighbouring work-items as the lanes of SIMD vectors. This header declares what its
 * stages share. compile.c has their order, and docs/vectoriser.md explains them. */
#pragma once

#include "base/assert.h"
#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"
#include "compiler/targets/cpu/cpu.h"

#include <llvm-c/Target.h>

enum { SIMD_MAX_WIDTH = 64, SIMD_MAX_ROWS = 8 };

/* What the target's vector unit offers. The vectoriser knows nothing else about the instruction set. */
struct simd_machine {
    unsigned vector_bits, registers;
    bool has_mask_registers; /* Mask registers imply scatters, and masked access to any element size. */
    bool has_masked_access;  /* Masked loads and stores exist for elements of 4 and 8 bytes. */
    bool has_gathers;
    bool converts_longs; /* Vectors of 64-bit integers convert to and from doubles. */
    /* Each lane moves to a scalar register to multiply 64-bit integers, or to convert one to a float. */
    bool handles_longs_by_lane;
    bool scatters_are_fast;
    /* Gathers and scatters take elements of any size, and are never slower than an access for each lane. They
     * scale an offset only by the size of the element. */
    bool has_general_gathers;
    /* One instruction loads records of 2 to 4 fields and separates those, or does the reverse. */
    bool has_interleaved_access;
    /* A core gets its full share of the memory's bandwidth only while it reads from many pages at once. */
    bool needs_many_streams;
    bool lowers_permutations; /* The target implements the functions whose names start with PERMUTE_PREFIX. */
    /* If not 0, even short code has vectors of this many registers, since one would leave the core idle. */
    unsigned least_registers;
    /* The intrinsic that takes a register of 32-bit elements and one of indices, and picks the element that
     * the low bits of each index name; or NULL. */
    const char *permute;
    const char *stream_fence; /* The intrinsic that orders non-temporal stores, or NULL if they need none. */
    const char *clock;        /* The intrinsic that reads the counter behind cl_khr_kernel_clock. */
};

/* Which work-items share a vector: a tile of the group, `columns` along one dimension by `rows` along
 * another. Lane n is column n % columns of row n / columns. The width is columns * rows, and all three are
 * powers of two. */
struct simd_layout {
    unsigned width, columns, rows;
    unsigned dimensions[3]; /* The dimension of the columns, that of the rows, and the remaining one. */
    bool linear;            /* The vector is not a tile, but one row of consecutive linear local ids. */
    /* The kernel's own vector types stay in memory order, and are not split into components. */
    bool packed;
    /* The kernel loops over dimension 0 of its group itself, and each row is part of a run (passes/runs.c).
     */
    bool follows_runs;
};

/* How several small groups share a vector; see groups/merge_groups.c. */
struct simd_merging {
    bool is_on;
    bool as_rows;   /* Each group is a row of the tile. Otherwise it has one work-item, and is a column. */
    bool is_ragged; /* The last vector along `dimension` may lack groups. */
    unsigned dimension; /* The dimension of the range along which the groups are neighbours. */
};

/* The state of one run of the vectoriser. */
struct simd {
    struct job *job;
    struct cpu_facts *facts; /* The CPU's part of job->code->facts. */
    struct arena *arena;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTargetDataRef data;
    LLVMTypeRef i1, i8, i32, i64, pointer;
    struct simd_machine machine;
    struct simd_layout layout;
    uint32_t local_size[3]; /* The size of the group that vectors are tiles of, or zeros if it is unknown. */
    struct simd_merging merging;
    /* The function being transformed. It runs one work-item, and after simd_emit one vector. Its first
     * parameter points to the argument block. */
    LLVMValueRef kernel;
    bool uses_sub_groups;
    bool lanes_are_threads; /* The kernel is for a GPU, and only its spin loops are to be rewritten. */
    bool for_debugger;      /* The code stays as it was written, at width 1. */
    /* simd_widen_private_memory has run, so each alloca holds the variables of all lanes. */
    bool private_is_wide;
    bool bypasses_cache; /* Some store is marked with MARK_STREAMING. */
    bool spins;          /* The kernel has a loop that yields, because it may wait for another work-item. */
    bool contends;       /* On a GPU, such a loop ends by an atomic update, which one lane may always win. */
    bool waits_at_barriers; /* The kernel has a loop that would yield, but for a barrier in each iteration. */
    ARRAY(LLVMValueRef) extracted;    /* Functions that are inlined again once the vector code is emitted. */
    ARRAY(LLVMValueRef) vector_loops; /* At width 1, the loops that were extracted to be vectorised. */
    bool lanes_are_iterations;        /* `kernel` is such a loop, and not the whole kernel. */
};

/* Turns the prepared kernel into a cpu_entry and fills in job->code->facts. On failure the log says why. */
bool simd_compile(struct job *job, LLVMValueRef kernel, struct simd_machine machine);

/* ---- The stages, in order. The file that defines each one describes it. ---- */

struct analyses;
struct analysis;

void simd_keep_shuffled_loads(struct simd *simd);
void simd_simplify_single_items(struct simd *simd);
bool simd_merge_component_tests(struct simd *simd); /* Returns whether it changed anything. */
void simd_place_local_memory(struct simd *simd);
bool simd_mark_spin_loops(struct simd *simd);

/* Returns false unless the kernel is in normal form. It uses the first simd_meetings_size bytes of local
 * memory. */
bool simd_hold_meetings(struct simd *simd);
uint64_t simd_meetings_size(const struct simd *simd);

void simd_use_thread_copies(struct simd *simd);
void simd_merge_groups(struct simd *simd);

/* Returns the most instructions that a work-item can run, or 0 if no bound can be proved. */
uint32_t simd_instruction_bound(struct simd *simd);
bool simd_is_scalar(const struct simd *simd);

/* How a kernel with spin loops runs. */
enum spinning {
    SPINNING_SCALAR,   /* At width 1. */
    SPINNING_IN_TURNS, /* In vectors, after simd_schedule_lanes. */
    SPINNING_ALONE,    /* In vectors as it is, because no lane waits for another. */
};

enum spinning simd_choose_spinning(struct simd *simd);
bool simd_schedule_lanes(struct simd *simd);
void simd_expand_block_copies(struct simd *simd);
void simd_linearise_ids(struct simd *simd);
bool simd_loops_vectorise_better(const struct analysis *kernel);
bool simd_choose_layout(struct simd *simd, struct analyses *analyses);
/* Returns whether it changed the layout and the kernel, which must then be normalised and analysed again. */
bool simd_lay_out_runs(struct simd *simd, const struct analyses *analyses);
bool simd_extract_scalar_loops(const struct analyses *analyses); /* Returns whether it extracted any. */
bool simd_mark_row_loops(const struct analysis *kernel);         /* Returns whether it marked any loop. */
void simd_merge_accesses(struct simd *simd, const struct analyses *analyses);
void simd_narrow(const struct analyses *analyses);
void simd_widen_private_memory(struct simd *simd);
void simd_guard_divisions(struct simd *simd);
void simd_guard_division(struct simd *simd, LLVMValueRef division);
void simd_mark_streams(const struct analysis *kernel);
bool simd_emit(struct simd *simd);
bool simd_extract_vector_loops(struct simd *simd);
bool simd_emit_vector_loops(struct simd *simd);
void simd_relax_accesses(struct simd *simd);
bool simd_build_entry(struct simd *simd);
void simd_promote_halves(struct simd *simd);
void simd_order_sums(struct simd *simd);
void simd_expand_readable_calls(struct simd *simd);

/* Runs LLVM passes on the module. The pipeline is written as for `opt -passes=`. */
bool simd_run_passes(struct simd *simd, const char *pipeline);

/* Runs LLVM's function passes on one function. */
void simd_run_passes_on(struct simd *simd, LLVMValueRef function, const char *pipeline);

/* Gives all functions the normal form that analysis/flow.h defines. */
bool simd_normalise(struct simd *simd);

/* ---- Budgets ---- */

/* Returns the number of blocks in the function that has the most. */
size_t simd_most_blocks(const struct job *job);

/* Tells whether invariants may be hoisted out of the loops of finished code. Each hoisted value is live in
 * every block of its loop, so the work of register allocation grows with the square of the loop's size. */
bool simd_affords_hoisting(const struct job *job);

/* ---- Primitives ---- */

/* The calls that the vectoriser implements itself: those of builtins/primitives.h, and a few that it adds.
 * After simd_emit, an id is that of lane 0.
 *
 * The order matters. All primitives up to PRIMITIVE_IS_PRIVATE are pure, and all from
 * PRIMITIVE_SUB_GROUP_BARRIER on involve the other lanes of the sub-group. */
enum primitive {
    PRIMITIVE_NONE,
    PRIMITIVE_GLOBAL_ID,
    PRIMITIVE_LOCAL_ID,
    PRIMITIVE_SUB_GROUP_ID,
    /* i32 (i32 axis): how many columns (axis 0) or rows (axis 1) the group has from this vector's first
     * on. Lanes beyond that number are outside the group. */
    PRIMITIVE_REMAINING_LANES,
    PRIMITIVE_GROUP_ID,
    PRIMITIVE_LOCAL_BASE,    /* ptr addrspace(3) (): the start of local memory */
    PRIMITIVE_THREAD_COPIES, /* ptr addrspace(1) (): the thread's array of struct cpu_copy_area */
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

/* Returns the primitive that a value calls, or PRIMITIVE_NONE. */
enum primitive primitive_of(LLVMValueRef value);
bool primitive_is_used(const struct simd *simd, enum primitive primitive);
void primitive_erase_calls(const struct simd *simd, enum primitive primitive);

/* Returns the constant first argument of a call for an id or for PRIMITIVE_REMAINING_LANES. */
unsigned primitive_dimension(LLVMValueRef call);

/* Builds a call of a primitive that takes no argument, or only a dimension. */
LLVMValueRef primitive_call(struct simd *simd, enum primitive primitive, unsigned dimension);

/* The prefix of the elementwise primitives. Such a function is pure, and its operands have the type of its
 * result. The target implements it for vectors of any length, under its name with any suffix. */
#define ELEMENTWISE_PREFIX "__weft_elementwise_"

/* Such a function takes a vector of 32-bit integers and one of as many indices into it, and returns the
 * elements that those name. */
#define PERMUTE_PREFIX "__weft_permute."

/* Declares a function that touches no memory and may be speculated. */
LLVMValueRef simd_declare_pure(struct simd *simd, const char *name, LLVMTypeRef type);

/* ---- The launch ---- */

/* Returns the local size that this variant is specialized for, or 0 if it serves any. Once groups are
 * merged, this and simd_local_size describe the merged group. */
uint32_t simd_known_local_size(const struct simd *simd, unsigned dimension);

/* Returns the product of the three known local sizes. */
uint32_t simd_known_group_size(const struct simd *simd);

/* Returns the dimension of a merged group along which its groups lie. */
static inline unsigned simd_merged_dimension(const struct simd *simd)
{
    return simd->merging.as_rows ? 1 : simd->merging.dimension;
}

/* Returns a power of two that is known to divide the local size. */
uint32_t simd_local_size_multiple(const struct simd *simd, unsigned dimension);

/* These three build an i64 from the launch header, which they read through the first parameter of the
 * function being built. */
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

/* Returns the number of elements of a vector type, and 1 for any other type. */
static inline unsigned type_length(LLVMTypeRef type)
{
    return type_is(type, LLVMVectorTypeKind) ? LLVMGetVectorSize(type) : 1;
}

static inline LLVMTypeRef type_element(LLVMTypeRef type)
{
    return type_is(type, LLVMVectorTypeKind) ? LLVMGetElementType(type) : type;
}

/* Returns the smallest power of two that is at least `value`. */
static inline uint64_t power_of_two_ceiling(uint64_t value)
{
    return value <= 1 ? 1 : (uint64_t)2 << (63 - __builtin_clzll(value - 1));
}

unsigned type_field_count(LLVMTypeRef aggregate);
LLVMTypeRef type_field(LLVMTypeRef aggregate, unsigned index);

/* Returns the constant of an integer type that has the low bits of `value`. */
LLVMValueRef simd_constant(LLVMTypeRef type, int64_t value);

/* Tells whether `value` is an integer constant of at most 64 bits, and if so stores it sign-extended. */
bool simd_is_constant(LLVMValueRef value, int64_t *number);

LLVMValueRef simd_current_function(const struct simd *simd);
LLVMBasicBlockRef simd_new_block(const struct simd *simd, const char *name);

/* Adds an alloca at the top of the function being built. */
LLVMValueRef simd_variable(struct simd *simd, LLVMTypeRef type);

static inline LLVMValueRef simd_read(const struct simd *simd, LLVMValueRef variable)
{
    return LLVMBuildLoad2(simd->builder, LLVMGetAllocatedType(variable), variable, "");
}

/* Adds an alloca that is used only within the expansion of one instruction. It stays on the stack, because
 * it never has to outlive a barrier. */
LLVMValueRef simd_scratch(struct simd *simd, LLVMTypeRef type);

/* Moves the builder to the end of a block, but before its terminator if it has one. */
void simd_position_at_end(struct simd *simd, LLVMBasicBlockRef block);

/* Marks a conditional branch as nearly always going to its first successor. */
void simd_expect(LLVMValueRef branch);

/* Tells whether branch weights say that `from` hardly ever goes to `to`. */
bool simd_is_unlikely(LLVMBasicBlockRef from, LLVMBasicBlockRef to);

uint64_t simd_variable_size(const struct simd *simd, LLVMValueRef variable);
void simd_drop_lifetime_markers(LLVMValueRef variable);

/* Stores an instruction's value in `variable`, and makes its users in other blocks load it from there. */
void simd_demote(struct simd *simd, LLVMValueRef instruction, LLVMValueRef variable);

/* Rounds a pointer up to a multiple of `alignment`. */
LLVMValueRef simd_align_pointer(struct simd *simd, LLVMValueRef pointer, unsigned alignment);
LLVMValueRef simd_offset_pointer(struct simd *simd, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef simd_load(struct simd *simd, LLVMTypeRef type, LLVMValueRef pointer, unsigned alignment);
LLVMValueRef simd_store(struct simd *simd, LLVMValueRef value, LLVMValueRef pointer, unsigned alignment);

/* Calls an intrinsic that is overloaded on the type of its first argument alone. */
LLVMValueRef simd_intrinsic(struct simd *simd, const char *name, unsigned count, LLVMValueRef *arguments);

/* A mark is an empty metadata node by which one stage tells a later one about an instruction. */
void simd_mark(LLVMValueRef instruction, const char *mark);
bool simd_is_marked(LLVMValueRef instruction, const char *mark);

/* Marks a load or store of interleaved private memory. The memory belongs to this vector alone, and exists
 * for inactive lanes too. */
#define MARK_PRIVATE "weft.private"

/* Marks a store that should bypass the cache, because its data will not be read again soon. */
#define MARK_STREAMING "weft.streaming"

/* These mark a load or store whose following memory should be prefetched, at a short or a long distance. */
#define MARK_PREFETCH_NEAR "weft.prefetch.near"
#define MARK_PREFETCH_FAR "weft.prefetch.far"

/* Marks a load or store whose following pages should be prefetched side by side. */
#define MARK_PREFETCH_PAGES "weft.prefetch.pages"

/* Marks an atomic update of global memory that no other thread sees. */
#define MARK_UNSHARED "weft.unshared"

/* Marks an atomic update that seldom runs, so that its code should be short. */
#define MARK_RARE "weft.rare"

/* Marks an alloca that simd_scratch made. */
#define MARK_SCRATCH "weft.scratch"

/* Returns the type that a load, store or atomic instruction moves, or NULL for any other instruction. */
LLVMTypeRef access_type(LLVMValueRef instruction);

/* Tells whether an access is to local memory or has MARK_UNSHARED, so that it needs no lock. */
static inline bool access_is_unshared(LLVMValueRef access)
{
    return ir_space_of(ir_accessed_pointer(access)) == SPACE_LOCAL || simd_is_marked(access, MARK_UNSHARED);
}

/* Tells whether an instruction only computes: it touches no memory, and may be speculated. Integer
 * divisions count, because simd_guard_divisions keeps them from trapping. */
bool instruction_is_pure(LLVMValueRef instruction);

/* Tells whether a value is an integer division or remainder. */
static inline bool instruction_is_division(LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMRet;
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

/* Tells whether running an instruction again gives the same value: it is pure, or loads constant memory. */
bool instruction_is_rematerialisable(LLVMValueRef instruction);

/* Estimates the time that an instruction takes, in units of a simple one. */
unsigned instruction_cost(LLVMValueRef instruction);

/* The attribute of a function that is not vectorised, but called once for each active lane. */
#define SCALARISED_ATTRIBUTE "weft-scalarised"
bool function_is_marked_scalarised(LLVMValueRef function);

/* Tells whether a function stays scalar: it has SCALARISED_ATTRIBUTE, or is cold and calls no other. */
bool function_is_scalarised(LLVMValueRef function);

/* A byte offset of the form constant + index * scale + index * scale + ... */
struct offset_sum {
    int64_t constant;
    ARRAY(struct offset_term {
        LLVMValueRef index;
        int64_t scale;
    })
    terms;
};

/* Adds the offset of a getelementptr from its pointer operand to `sum`. */
void offset_sum_add(const struct simd *simd, struct offset_sum *sum, LLVMValueRef element_pointer);

/* Tells whether a pointer is the argument block plus a constant, and if so stores that constant. */
bool simd_block_offset(const struct simd *simd, LLVMValueRef pointer, int64_t *offset);
