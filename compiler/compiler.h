/* The compiler's public interface. Source, SPIR-V or a saved binary becomes a module of portable IR, and a
 * kernel of a module becomes a target's code. Any thread may call any function here: the work runs on a
 * compile thread, or is answered from the disk cache. */
#pragma once

#include "base/bytes.h"
#include "base/settings.h"
#include "compiler/abi/abi.h"
#include "compiler/target.h"

/* The version of OpenCL that devices report, as in __OPENCL_VERSION__. */
enum { COMPILER_OPENCL_VERSION = 310 };

/* The checks that WEFT_CHECK compiles into kernels. With any, an argument block ends with a struct
 * check_slots. */
enum check_level compiler_check_level(void);

/* Whether kernels for this target also check divisions, barriers and the use of local memory. */
bool compiler_checks_groups(const struct compiler_target *target);

/* ---- Modules ---- */

/* The alignment of an argument block, of the block of program-scope variables, and of dynamic local
 * memory. */
enum { COMPILER_BLOCK_ALIGNMENT = 128 };

enum argument_kind {
    ARGUMENT_VALUE,
    ARGUMENT_GLOBAL,
    ARGUMENT_CONSTANT,
    ARGUMENT_LOCAL,
    ARGUMENT_IMAGE,
    ARGUMENT_SAMPLER,
    ARGUMENT_PIPE,
    ARGUMENT_QUEUE,
};

struct argument_description {
    enum argument_kind kind;
    uint32_t offset, size;      /* of its slot in the argument block */
    uint32_t bounds_offset;     /* of its struct buffer_bounds in the block, or 0 if it has none */
    uint32_t pointee_alignment; /* of a pointer */
    bool is_integer;            /* a scalar integer value, which may be worth specialising on */
    bool is_only_read;          /* a global pointer through which the kernel's code never writes */
    uint32_t access;            /* cl_kernel_arg_access_qualifier */
    uint32_t qualifiers;        /* cl_kernel_arg_type_qualifier */
    uint32_t image_type;        /* the cl_mem_object_type of an image */
    const char *name, *type_name;
};

struct kernel_description {
    const char *name;
    const char *symbol;     /* the function in portable IR that holds the body; one parameter per argument */
    const char *attributes; /* as CL_KERNEL_ATTRIBUTES gives them */
    const struct argument_description *arguments;
    uint32_t argument_count;
    uint32_t block_size;             /* of the argument block, header included */
    uint32_t required_local_size[3]; /* zeros if there is none */
    uint32_t required_sub_groups;    /* in each group, or 0 */
    uint32_t sub_group_size;         /* or 0 for the target's; read it through kernel_sub_group_size */
    uint64_t static_local_size;      /* of the local variables that it can reach */
    uint64_t private_size;           /* of the private variables that it can reach, before optimisation */
    uint64_t instruction_count;      /* of the functions that it can reach, before optimisation */
    bool needs_uniform_groups;
    bool observes_groups; /* false if it cannot tell how its range is cut into groups, so any cut will do */
    bool uses_sub_groups;
    bool requires_sub_group_size; /* an attribute or an execution mode states sub_group_size */
    bool uses_printf;             /* true if it prints or asserts, or a block that it may enqueue does */
    bool enqueues;                /* it calls one of the target's enqueue_functions */
    bool follows_pointers; /* it may use a pointer that comes from neither an argument nor a variable */
    bool bounds_reads;     /* a read outside the buffer of a global pointer argument gives zeros */
    bool has_assembly;     /* inline assembly, which only the device can check */
    bool needs_trial;      /* its target may have no code for it, so the build generates some to see */
};

/* Returns the number of work-items in a full sub-group of the kernel. */
static inline uint32_t kernel_sub_group_size(const struct kernel_description *kernel,
                                             const struct compiler_target *target)
{
    return kernel->sub_group_size ? kernel->sub_group_size : target->sub_group_size;
}

/* A kernel that uses cooperative matrices has sub-groups of this size on every device. */
enum { COMPILER_MATRIX_SUB_GROUP_SIZE = 32 };

enum module_stage { MODULE_OBJECT, MODULE_LIBRARY, MODULE_EXECUTABLE };

/* The build options that still matter once there is portable IR. */
struct module_options {
    bool debug;                    /* -g */
    bool disable_optimization;     /* -cl-opt-disable */
    bool relaxed_math;             /* -cl-fast-relaxed-math, -cl-unsafe-math-optimizations */
    bool flush_denormals;          /* -cl-denorms-are-zero */
    bool correctly_rounded_divide; /* -cl-fp32-correctly-rounded-divide-sqrt */
    bool argument_info;            /* -cl-kernel-arg-info */
    uint32_t max_registers;        /* -cl-nv-maxrregcount, or 0 */
};

/* What the runtime may know of a module. Only an executable has kernels. */
struct module_description {
    enum module_stage stage;
    struct module_options options;
    const struct kernel_description *kernels;
    uint32_t kernel_count;
    uint32_t block_count;  /* of the blocks that kernels enqueue, which follow them in `kernels` */
    uint64_t globals_size; /* of the block of program-scope variables */
    const struct kernel_description *initializer; /* sets up the zeroed block, as one work-item; or NULL */
};

/* A compiled program for one target. It is immutable and reference-counted. */
struct module;

const struct module_description *module_describe(const struct module *module);
void module_retain(struct module *module);
void module_release(struct module *module);

/* Returns the program binary, which lives as long as the module. */
const void *module_binary(const struct module *module, size_t *size);

/* ---- Building ---- */

/* The limits on programs, which docs/limits.md states for users. */
enum {
    COMPILER_MAX_SOURCE_SIZE = 64 << 20, /* of the source, and of all its included files together */
    COMPILER_MAX_OPTIONS_SIZE = 1 << 20,
    COMPILER_MAX_ARGUMENTS_SIZE = 16 << 10, /* of a kernel's slots together */
    COMPILER_MAX_INSTRUCTIONS = 4000000,    /* of a kernel, with the functions that must be inlined */
    COMPILER_MAX_PRIVATE_SIZE = 256 << 20,  /* of the variables that a work-item can reach */
};

/* A header that is handed over as text. `name` is what #include calls it. */
struct compiler_header {
    const char *name, *text;
    size_t size;
};

/* The value for a SPIR-V specialisation constant. */
struct compiler_constant {
    uint32_t id;
    uint16_t size, is_set; /* one that is not set keeps the module's value */
    uint64_t value;
};

struct compiler_input {
    bool is_spirv;
    const char *text; /* followed by a NUL */
    size_t size;
    const struct compiler_header *headers; /* each text is followed by a NUL */
    size_t header_count;
    const struct compiler_constant *constants;
    size_t constant_count;
};

/* The next three functions make a module that the caller releases, and append warnings and errors to
 * `log`. `options` is the text that the application gave, and is not NULL. */

/* Compiles source or SPIR-V. `stage` is MODULE_OBJECT or MODULE_EXECUTABLE. */
enum compiler_status compiler_compile(const struct compiler_target *target,
                                      const struct compiler_input *input, const char *options,
                                      enum module_stage stage, struct module **module, struct bytes *log);

/* Joins objects and libraries into an executable or, with -create-library, a library. */
enum compiler_status compiler_link(const struct compiler_target *target, struct module *const *inputs,
                                   size_t input_count, const char *options, struct module **module,
                                   struct bytes *log);

/* Makes a module from bytes that module_binary gave, in this release or an earlier one. */
enum compiler_status compiler_load(const struct compiler_target *target, const void *binary, size_t size,
                                   struct module **module, struct bytes *log);

/* Checks options without compiling, for the builds from binaries, which must still refuse bad ones. */
enum compiler_status compiler_check_options(const char *options, struct bytes *log);

/* ---- SPIR-V ---- */

/* Checks that an aligned module parses, and lists its specialisation constants, which the caller frees. */
enum compiler_status compiler_inspect_spirv(const void *il, size_t size, struct compiler_constant **constants,
                                            size_t *count, struct bytes *log);

enum { SPIRV_MAX_EXTENSIONS = 32, SPIRV_MAX_CAPABILITIES = 96 };

/* What SPIR-V modules may use on a target. The strings last as long as the process. */
struct spirv_support {
    const char *const *instruction_sets;
    size_t instruction_set_count;
    const char *extensions[SPIRV_MAX_EXTENSIONS];
    size_t extension_count;
    uint32_t capabilities[SPIRV_MAX_CAPABILITIES];
    size_t capability_count;
};

struct spirv_support compiler_spirv_support(const struct compiler_target *target);

/* ---- Code ---- */

enum { SPECIALIZATION_MAX_CONSTANTS = 32 };

/* Bytes of the argument block that hold the same value in every launch of a variant. */
struct block_constant {
    uint32_t offset, size; /* a whole integer or sampler slot, or a field of the header or of an image */
    uint64_t value;
};

/* What specialization.aligned_pointers promises, in bytes. */
enum { SPECIALIZATION_POINTER_ALIGNMENT = 16 };

/* The parts of a specialization and of code_facts that only one target and its back end understand. The
 * target's public header gives them a type. Both start as zeros. */
struct target_specialization {
    uint64_t opaque[1];
};

struct target_facts {
    uint64_t opaque[10];
};

/* What a variant of a kernel may assume. All zeros is the general variant. It is hashed and compared as
 * bytes, so it has no padding. */
struct specialization {
    uint64_t exclusive_arguments; /* bit n: no other argument reaches the memory that argument n points to */
    uint32_t local_size[3];       /* of all groups, or zeros */
    uint8_t zero_offset;          /* global_offset is zero */
    uint8_t one_sub_range;        /* the launch is one sub-range, so sub_range_first_group is zero */
    uint8_t small_ids;            /* global offset plus global size is below 2^31 in each dimension */
    uint8_t dimensions;           /* 1 to 3, or 0 for any */
    uint8_t small_buffers;        /* every pointer argument points into an allocation of at most 1 GiB */
    uint8_t size_multiple[3];     /* a power of two up to 64 that divides each local size, or 0 */
    uint8_t aligned_pointers;     /* global and constant arguments have SPECIALIZATION_POINTER_ALIGNMENT */
    uint8_t hot;                  /* 1 if the kernel has run long enough to repay a slower compilation */
    uint16_t tuning_flags;        /* choices that only timing can judge; the target's header names them */
    uint32_t width; /* work-items per CPU vector or per GPU thread; 0 lets the compiler choose */
    uint32_t constant_count;
    struct target_specialization target;
    struct block_constant constants[SPECIALIZATION_MAX_CONSTANTS];
};

/* What a back end needs to know of generated code in order to launch and tune it. */
struct code_facts {
    uint64_t static_local_size; /* a multiple of 128; on a CPU, dynamic local memory starts here */
    uint64_t private_size;      /* per work-item */
    uint64_t nanoseconds;       /* of processor time that generating took, in whichever process did that */
    uint32_t width;             /* work-items per CPU vector or per GPU thread */
    struct target_facts target;
};

/* The image is in the target's own format, such as an object file. Its entry is named KERNEL_ENTRY_NAME. */
struct kernel_code {
    struct bytes image;
    struct code_facts facts;
};

#define KERNEL_ENTRY_NAME "weft_kernel"

/* Generates one variant of one of the module's kernels, or takes it from the disk cache. The caller frees
 * code->image, and `log`, which is filled on failure. */
enum compiler_status compiler_generate(struct module *module, const struct kernel_description *kernel,
                                       const struct specialization *specialization, struct kernel_code *code,
                                       struct bytes *log);

/* Like compiler_generate, but bypasses the cache. If `explanation` is not NULL, it receives what the
 * passes decided. */
struct explanation;
enum compiler_status compiler_explain(struct module *module, const struct kernel_description *kernel,
                                      const struct specialization *specialization,
                                      struct explanation *explanation, struct kernel_code *code,
                                      struct bytes *log);

/* The name of a saved variant is that of its module, a hyphen and a number. */
enum { SAVED_VARIANT_NAME_SIZE = 40 };

/* Saves what compiler_explain needs to make a variant again in another process. The file's path is `prefix`,
 * a dot and `name`. On failure the name is empty. */
void compiler_save_variant(const struct module *module, const struct kernel_description *kernel,
                           const struct specialization *specialization, const char *prefix,
                           char name[SAVED_VARIANT_NAME_SIZE]);

struct saved_variant {
    struct module *module; /* The caller releases it. */
    const struct kernel_description *kernel;
    struct specialization specialization;
    bool is_for_other_target; /* It was saved for another kind of device, and may not compile for this one. */
};

/* Reads a file that this build of Weft saved with compiler_save_variant. */
enum compiler_status compiler_load_variant(const struct compiler_target *target, const char *path,
                                           struct saved_variant *variant, struct bytes *log);

/* Returns a number that differs between any two builds of Weft that may generate different code. */
uint32_t compiler_build_number(void);

/* Names the code that compiler_generate would make, for the keys of what is derived from it. */
enum { COMPILER_CODE_KEY_SIZE = 32 };
void compiler_code_key(const struct module *module, const struct kernel_description *kernel,
                       const struct specialization *specialization, uint8_t key[COMPILER_CODE_KEY_SIZE]);

/* The disk cache, for what a back end derives from generated code. The key is any bytes. */
bool compiler_cache_load(const void *key, size_t key_size, struct bytes *value);
void compiler_cache_store(const void *key, size_t key_size, const void *value, size_t value_size);
