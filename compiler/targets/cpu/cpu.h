/* The compiler's interface to the CPU back end: the host's description, what is known of generated code, the
 * JIT, and how the code is called. It is the same for every instruction set. */
#pragma once

#include "compiler/compiler.h"

/* Fills in `isa`, the processor, vector_bits, sub_group_size and has_fma for this host. */
void cpu_describe_host(struct compiler_target *target);

/* The bits of specialization.tuning_flags on a CPU. WEFT_CPU_TACTICS has the same bits, shifted left by one.
 */
enum cpu_tuning_flag {
    TUNING_STREAM = 1,            /* Stores bypass the cache. */
    TUNING_OTHER_PACKING = 2,     /* Vector types are split if the cost model packs them, and the reverse. */
    TUNING_OTHER_PREFETCHING = 4, /* Loads are prefetched if the cost model says no, and the reverse. */
    TUNING_SCALAR_LOOPS = 8,      /* At width 1, the iterations of loops do not become lanes. */
    TUNING_OTHER_RUNS =
        16, /* Vectors follow the runs of a split id if the cost model says no, and the reverse. */
    /* Several pages of each stream are prefetched at once if the cost model says no, and the reverse. */
    TUNING_OTHER_PAGE_PREFETCHING = 32,
};

enum cpu_merge { MERGE_ADD, MERGE_XOR, MERGE_OR, MERGE_MAXIMUM };
enum { CPU_MOST_THREAD_COPIES = 3, CPU_THREAD_COPY_SIZE = 1 << 20 };

/* Describes a buffer whose atomic updates each thread collects in a copy of its own. The copy starts as
 * zeros. To merge an element, flip the bits of cpu_flipped_bits in the buffer's value, apply `merge` to that
 * and the copy's value as unsigned numbers, and flip the same bits again. */
struct cpu_thread_copy {
    uint8_t argument, element_size, merge;
    bool complements, flips_sign;
};

static inline uint64_t cpu_flipped_bits(struct cpu_thread_copy copy)
{
    uint64_t sign = UINT64_C(1) << (8 * copy.element_size - 1);
    return (copy.complements ? 2 * sign - 1 : 0) ^ (copy.flips_sign ? sign : 0);
}

/* A thread's copy of the first `length` bytes of a buffer, or of as many as fit. The code lengthens it. */
struct cpu_copy_area {
    uint64_t length;
    _Alignas(64) uint64_t words[CPU_THREAD_COPY_SIZE / sizeof(uint64_t)];
};

/* The CPU's part of struct specialization. It allows one vector to run several small groups. */
struct TARGET_PART cpu_specialization {
    uint32_t dynamic_local_size; /* of one group */
    uint8_t most_groups;         /* in a vector: a power of two, or 0 if the groups are to run one by one */
    uint8_t most_groups_divide;  /* the number of groups along group_dimension is a multiple of most_groups */
    uint16_t group_dimension;    /* along which the groups of a vector are neighbours */
};
_Static_assert(sizeof(struct cpu_specialization) == sizeof(struct target_specialization), "no padding");

static inline const struct cpu_specialization *cpu_specialization(const struct specialization *specialization)
{
    return (const struct cpu_specialization *)&specialization->target;
}

/* The CPU's part of struct code_facts. */
struct TARGET_PART cpu_facts {
    uint64_t stack_size;            /* an upper bound */
    uint64_t state_size;            /* what workspace.state needs for any group; see cpu_state_size */
    uint64_t state_size_per_vector; /* what it needs besides for each vector of the group */
    uint32_t lane_dimension;        /* in which the work-items of a vector are neighbours */
    uint32_t best_dimension;        /* in which groups should be long, if the kernel cannot observe them */
    uint32_t square_dimensions;     /* as bits, the two dimensions between which such a kernel transposes */
    uint32_t tuning_flags;          /* the flags that would change this code */
    uint32_t other_widths;          /* the widths that are worth timing, as a mask of powers of two */
    uint32_t instruction_bound;     /* the most instructions that a work-item runs, or 0 if that is unknown */
    bool linear_lanes; /* Vectors run across the rows of a group instead of restarting at each. */
    bool may_wait;     /* The code has a loop that may poll for another group or for the host. */
    uint8_t thread_copy_count;
    struct cpu_thread_copy thread_copies[CPU_MOST_THREAD_COPIES];
    bool may_suspend; /* The code may return with a group suspended; see struct cpu_workspace. */
    /* The groups that run together in one vector, or 1. Each has local memory of its own. */
    uint8_t merged_groups;
    /* The bytes that the thread's vector registers must have, if a thread can choose that; otherwise 0. */
    uint8_t vector_length;
    bool scatters_lines; /* A store that could bypass the cache writes lines that are far apart. */
};
_Static_assert(sizeof(struct cpu_facts) <= sizeof(struct target_facts), "the CPU's facts must fit");

static inline const struct cpu_facts *cpu_facts(const struct code_facts *facts)
{
    return (const struct cpu_facts *)&facts->target;
}

/* The memory that one thread provides for the groups that it runs. Both areas are 128-byte aligned, and may
 * be read up to CPU_WORKSPACE_SLACK bytes past their ends. */
struct cpu_workspace {
    char *local; /* static, then dynamic local memory */
    uint64_t local_size;
    char *state; /* private memory that is large or lives across barriers */
    uint64_t state_size;
    struct cpu_copy_area *copies; /* one for each of cpu_facts.thread_copies */
    /* Code that has spun for a while may return early. It then sets this to one more than the number of the
     * group whose state is in the workspace. A call that starts at that group resumes it, and zeroes this. */
    uint64_t suspended;
};

enum { CPU_WORKSPACE_SLACK = 4096 };

/* The size of workspace.state that a group of `local_size` needs. */
static inline uint64_t cpu_state_size(const struct code_facts *facts, const uint32_t local_size[3])
{
    const struct cpu_facts *own = cpu_facts(facts);
    uint64_t rows = (uint64_t)local_size[1] * local_size[2];
    uint64_t vectors = own->linear_lanes ? divide_up(local_size[0] * rows, facts->width)
                                         : divide_up(local_size[0], facts->width) * rows;
    return own->state_size + vectors * own->state_size_per_vector;
}

/* Runs the groups [first, end) of the sub-range in `block`, counted with dimension 0 fastest. first < end.
 * Groups that are merged into one vector count as one. */
typedef void cpu_entry(const void *block, struct cpu_workspace *workspace, uint64_t first, uint64_t end);

/* Generated code that is loaded into this process. */
struct jit_code;

/* Makes generated code callable. `name` is what profilers show. */
enum compiler_status jit_load(const struct compiler_target *target, const struct kernel_code *code,
                              const char *name, struct jit_code **loaded, struct bytes *log);
cpu_entry *jit_entry(const struct jit_code *code);
void jit_unload(struct jit_code *code);
