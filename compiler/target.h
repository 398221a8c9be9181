/* What the compiler knows of instruction sets and processors.
 *
 * Each folder compiler/targets/NAME/ defines one `const struct target_class NAME_target`. Shared code reads
 * its fields and its traits, and never asks which target it has. docs/backends.md says how to add one. */
#pragma once

#include "base/bytes.h"

struct builtin_library;
struct compiler_target;
struct job;
struct kernel_code;

enum compiler_status {
    COMPILER_OK,
    COMPILER_BAD_OPTIONS,
    COMPILER_BAD_INPUT, /* not a valid binary or SPIR-V module */
    COMPILER_FAILED,    /* the program is at fault; the log says how */
    COMPILER_NO_MEMORY,
};

/* The properties of a processor by which the shared passes and the built-ins choose between forms of code.
 * False or zero always selects a form that is correct everywhere, so a new target may start with none.
 * A built-in reads the trait NAME by calling __weft_NAME(), which builtins/primitives.h declares. */
struct target_traits {
    /* The target's library defines the __weft_approx_* primitives, which are faster than a series. */
    bool has_hardware_transcendentals;
    /* It defines them at least as accurately as -cl-fast-relaxed-math demands, which will do for the native_
     * functions. has_hardware_transcendentals implies this. */
    bool has_native_approximations;
    /* The target's library defines the __weft_dot4x8_* primitives. */
    bool has_dot4x8;
    /* The target lowers __weft_elementwise_scale, _exponent and _mantissa. Its estimate of the reciprocal
     * square root then also exists for doubles, and accepts subnormal numbers. */
    bool has_exponent_instructions;
    /* The number of correct bits of __weft_elementwise_rsqrt, or 0 if the target does not lower it. */
    uint8_t rsqrt_estimate_bits;
    /* Arithmetic on halves, fma included, and conversions between halves and all other types are
     * instructions. Other targets compute with halves as floats. */
    bool has_native_half;
    /* One instruction gives the minimum or maximum that ignores a NaN and orders -0 below +0. */
    bool has_cheap_fmin;
    /* Converting a floating-point number to an unsigned 32-bit integer is an instruction. */
    bool has_unsigned_conversions;
    /* A conversion to an integer gives the nearest value of its type for a number that is out of range. */
    bool has_saturating_conversions;
    /* An atomic exchange costs the same with acquire-release order as with relaxed order. */
    bool has_cheap_acq_rel;
    /* The atomic addition of floats handles subnormal numbers, instead of taking them as zero. */
    bool has_exact_atomic_float_add;
    /* A 64-bit integer occupies two registers, so a test of its upper half is cheaper than one of all of it.
     */
    bool has_32_bit_registers;
    /* The target lowers the __weft_mma_* primitives for halves and bytes, and those that load tiles. */
    bool has_matrix_products;
    /* It also lowers __weft_mma_bfloat16. */
    bool has_bfloat16_matrix_products;
    /* The target's library defines __weft_filter_texture. */
    bool has_textures;
    /* The target lowers __weft_start_copy. */
    bool has_async_copies;
    /* The vectoriser runs work-items in the lanes of vectors. A call or a table look-up is then done lane by
     * lane, and a value that is known to be uniform is cheaper than one that merely happens to be. */
    bool vectorizes_work_items;
};

/* The Device field of a program binary. Saved binaries hold these numbers, so none may change or be reused.
 * All CPUs share this one, because their portable IR is the same. Any other target names its own. */
enum { TARGET_BINARY_ID_CPU = 0 };

/* No target has larger sub-groups, because the built-ins keep a set of lanes in 64 bits. */
enum { TARGET_MAX_SUB_GROUP_SIZE = 64 };

/* One instruction set. A pointer may be NULL only where its comment says so. */
struct target_class {
    const char *name;   /* of the kind of device, for messages: "the binary is for a NAME" */
    uint32_t binary_id; /* see TARGET_BINARY_ID_CPU */
    /* A kernel may require sub-groups of any power of two in this range. A maximum of 0 stands for the
     * processor's own size; target_max_sub_group_size resolves that. */
    uint32_t min_sub_group_size, max_sub_group_size;

    /* ---- Processors ---- */

    /* If target->processor names a processor of this instruction set, fills in the fields that follow from
     * the name and returns true. This lets tools generate code with no device present. */
    bool (*describe_processor)(struct compiler_target *target);
    /* Fills in the same fields, and `processor`, for the CPU that runs this process. NULL unless that CPU has
     * this instruction set. */
    void (*describe_host)(struct compiler_target *target);
    /* The answer may depend only on the fields of `target`, because only those are in the cache's keys. */
    struct target_traits (*traits)(const struct compiler_target *target);

    /* ---- What programs may contain ---- */

    const char *const *clang_arguments; /* added to the `clang -cc1` command line; ends with NULL */
    const char *version_macro;          /* is defined as the program's version of OpenCL C; or NULL */
    /* Whether programs may call one of the built-ins that Clang has for the portable IR's triple, given its
     * name and Clang's encoding of its type. NULL if they may call none. */
    bool (*accepts_clang_builtin)(const char *name, const char *signature);
    const char *intrinsic_prefix; /* of the target-specific LLVM intrinsics that programs may call; or NULL */
    bool accepts_inline_assembly;
    bool has_no_calls; /* The device's driver inlines every function, so each call adds to a kernel's size. */

    /* ---- Code generation ---- */

    /* One thread runs all work-items of a group, which the race checks and source-level debugging need. */
    bool runs_group_on_one_thread;
    /* prepare_kernel moves accesses through generic pointers to their own address spaces where it can. */
    bool wants_address_spaces_inferred;
    /* The target's own built-ins, which are searched before the shared library; or NULL. */
    const struct builtin_library *builtins;
    /* Registers the target's back end with LLVM. Any thread may call this, any number of times. NULL if the
     * target emits its code without an LLVM back end. */
    void (*initialize_llvm)(void);
    /* Takes job->ir, by way of prepare_kernel, to job->code. On failure the job's log has the reason. */
    bool (*generate)(struct job *job);
    /* Checks at build time that generated code can be loaded. NULL if only the device can tell. */
    enum compiler_status (*check_code)(const struct compiler_target *target, const struct kernel_code *code,
                                       const char *kernel_name, struct bytes *log);
};

/* An extension or an __opencl_c_* feature. The version is a cl_version. */
struct capability {
    const char *name;
    uint32_t version;
};

/* A function of the device's own that kernels may call. */
struct host_function {
    const char *name;
    void (*address)(void);
};

/* One processor, as its device presents it to programs. It outlives every module that is made for it. */
struct compiler_target {
    const struct target_class *isa;
    const struct capability *extensions, *features; /* each list ends with a NULL name */
    const char *processor;                          /* LLVM's name for it, as in -mcpu */
    const char *processor_features;                 /* LLVM's list, as in -mattr */
    uint32_t vector_bits;                           /* of a CPU's widest register; 0 on a GPU */
    uint32_t sub_group_size;                        /* of kernels that have no size of their own */
    uint32_t max_group_size;
    bool has_fma;
    const struct host_function *enqueue_functions; /* NULL, or ends with a NULL name */
};

/* Whether the target lists this extension or __opencl_c_* feature. */
bool compiler_target_has(const struct compiler_target *target, const char *name);

/* The targets of this build, which compiler/targets/CMakeLists.txt lists. Ends with NULL. */
extern const struct target_class *const target_classes[];

static inline struct target_traits target_traits(const struct compiler_target *target)
{
    return target->isa->traits(target);
}

/* Defines a target's view of an opaque part of struct code_facts or struct specialization. */
#define TARGET_PART __attribute__((may_alias))

static inline uint32_t target_max_sub_group_size(const struct compiler_target *target)
{
    return target->isa->max_sub_group_size ? target->isa->max_sub_group_size : target->sub_group_size;
}
