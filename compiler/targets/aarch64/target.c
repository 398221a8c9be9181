/* The AArch64 target: its table, its traits, and its vector unit as the vectoriser sees it.
 *
 * Code for SVE is made for the one register length that the machine has. Vectors keep their fixed lengths
 * until the last passes, so LLVM's optimiser is shown only NEON, and makes no scalable vector of its own. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/ir/portable.h"
#include "compiler/targets/aarch64/aarch64.h"
#include "compiler/targets/cpu/generate.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <string.h>

static struct target_traits traits(const struct compiler_target *target)
{
    return (struct target_traits){
        .has_dot4x8 = aarch64_has(target, AARCH64_DOT_PRODUCTS),
        .rsqrt_estimate_bits = 15,
        .has_native_half = aarch64_has(target, AARCH64_HALVES),
        .has_cheap_fmin = true,
        .has_unsigned_conversions = true,
        .has_saturating_conversions = true,
        .has_cheap_acq_rel = true,
        .has_exact_atomic_float_add = true,
        .vectorizes_work_items = true,
    };
}

static struct simd_machine describe_machine(const struct compiler_target *target)
{
    bool has_sve = aarch64_has(target, AARCH64_SVE);
    return (struct simd_machine){
        .vector_bits = target->vector_bits,
        .registers = 32,
        .has_mask_registers = has_sve,
        .has_masked_access = has_sve,
        .has_gathers = has_sve,
        .converts_longs = true,
        .handles_longs_by_lane = !has_sve,
        .scatters_are_fast = has_sve,
        .has_general_gathers = has_sve,
        .has_interleaved_access = target->vector_bits == AARCH64_NEON_BITS,
        .lowers_permutations = true,
        .least_registers = target->vector_bits == AARCH64_NEON_BITS ? 2 : 1,
        .clock = "llvm.readcyclecounter",
    };
}

static void add_text_attribute(LLVMValueRef function, const char *name, const char *value)
{
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(LLVMGetValueContext(function), name, strlen(name), value, strlen(value)));
}

/* Tells the back end what the processor has. Its own estimates of quotients and roots are turned off, because
 * it would choose them differently for each vector width. */
static void describe_functions(struct job *job)
{
    const struct compiler_target *target = job->target;
    uint64_t scale = target->vector_bits / AARCH64_NEON_BITS;
    FOR_EACH_FUNCTION (function, job->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        add_text_attribute(function, "target-features", target->processor_features);
        add_text_attribute(function, "tune-cpu", target->processor);
        add_text_attribute(function, "reciprocal-estimates", "none");
        if (aarch64_has(target, AARCH64_SVE))
            ir_add_attribute(function, LLVMAttributeFunctionIndex, "vscale_range", scale << 32 | scale);
    }
}

static void lower(struct job *job)
{
    if (aarch64_has(job->target, AARCH64_SVE))
        ((struct cpu_facts *)&job->code->facts.target)->vector_length = job->target->vector_bits / 8;
    describe_functions(job);
    aarch64_relax_fences(job);
    aarch64_saturate_conversions(job);
    aarch64_lower_intrinsics(job);
    if (aarch64_has(job->target, AARCH64_SVE))
        aarch64_lower_masked_accesses(job);
    if (!job->module->options.debug)
        aarch64_widen_masks(job);
    aarch64_lower_shuffles(job);
    if (!job->module->options.debug)
        ir_run_passes(job->ir, job->machine, "function(adce)", job->log);
}

static bool generate(struct job *job)
{
    static const struct cpu_isa isa = {"aarch64-unknown-linux-gnu", "aarch64", describe_machine, lower,
                                       .baseline_processor = "generic"};
    return cpu_generate(job, &isa);
}

/* This pass of the back end follows every path through a graph of shuffles, which takes exponential time. The
 * vectoriser makes most interleaved loads in one piece, so the pass gains little. */
static void disable_interleaved_load_combine(void)
{
    const char *const arguments[] = {"weft", "-disable-interleaved-load-combine"};
    LLVMParseCommandLineOptions(COUNT_OF(arguments), arguments, "");
}

static void register_back_end(void)
{
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    aarch64_report_sve_frames();
    llvm_ext_define_level_less();
    disable_interleaved_load_combine();
}

static void initialize_llvm(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_back_end);
}

extern const struct builtin_library aarch64_builtins;

const struct target_class aarch64_target = {
    .name = "CPU",
    .binary_id = TARGET_BINARY_ID_CPU,
    .min_sub_group_size = 4,
    .max_sub_group_size = SIMD_MAX_WIDTH,
    .describe_processor = aarch64_describe_processor,
    .describe_host = aarch64_describe_host,
    .traits = traits,
    .clang_arguments = (const char *const[]){PORTABLE_UNDEFINE_TRIPLE_MACROS, NULL},
    .runs_group_on_one_thread = true,
    .wants_address_spaces_inferred = true,
    .builtins = &aarch64_builtins,
    .initialize_llvm = initialize_llvm,
    .generate = generate,
    .check_code = cpu_check_code,
};
