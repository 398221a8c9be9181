/* The x86-64 target: its table, its traits, and its vector unit as the vectoriser sees it. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/ir/portable.h"
#include "compiler/targets/cpu/generate.h"
#include "compiler/targets/x86/x86.h"

#include <llvm-c/Target.h>
#include <pthread.h>
#include <string.h>

static struct target_traits traits(const struct compiler_target *target)
{
    bool has_avx512 = target->vector_bits == X86_AVX512_BITS;
    return (struct target_traits){
        .has_unsigned_conversions = has_avx512,
        .has_exponent_instructions = has_avx512,
        .rsqrt_estimate_bits = has_avx512 ? 14 : 11,
        .has_cheap_acq_rel = true,
        .has_exact_atomic_float_add = true,
        .vectorizes_work_items = true,
    };
}

/* Intel's processors with AVX-512 are nearly all Xeons, whose cores reach memory through a mesh with a high
 * latency. Virtual machines may report another model, so this goes by features; only AMD has SSE4a. */
static bool is_xeon(const struct compiler_target *target)
{
    return strstr(target->processor_features, "+avx512vl") && !strstr(target->processor_features, "+sse4a");
}

static struct simd_machine describe_machine(const struct compiler_target *target)
{
    bool has_avx2 = target->vector_bits >= X86_AVX2_BITS;
    bool has_avx512 = target->vector_bits == X86_AVX512_BITS;
    bool is_zen = !strncmp(target->processor, "znver", strlen("znver"));
    return (struct simd_machine){
        .vector_bits = target->vector_bits,
        .registers = has_avx512 ? 32 : 16,
        .has_mask_registers = has_avx512,
        .has_masked_access = has_avx2,
        .has_gathers = strstr(target->processor_features, X86_FAST_GATHER) != NULL,
        .converts_longs = has_avx512,
        .scatters_are_fast = !is_zen,
        .needs_many_streams = is_xeon(target),
        .permute = has_avx512 ? "llvm.x86.avx512.permvar.si.512"
                   : has_avx2 ? "llvm.x86.avx2.permd"
                              : NULL,
        .stream_fence = "llvm.x86.sse.sfence",
        .clock = "llvm.readcyclecounter",
    };
}

static void lower(struct job *job)
{
    if (job->target->vector_bits == X86_AVX512_BITS)
        x86_hide_store_masks(job);
    x86_lower_elementwise(job);
}

static bool generate(struct job *job)
{
    static const struct cpu_isa isa = {"x86_64-unknown-linux-gnu", "x86-64", describe_machine, lower, NULL};
    return cpu_generate(job, &isa);
}

static void register_back_end(void)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    x86_protect_masks();
    llvm_ext_define_level_less();
}

static void initialize_llvm(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_back_end);
}

const struct target_class x86_target = {
    .name = "CPU",
    .binary_id = TARGET_BINARY_ID_CPU,
    .min_sub_group_size = 4,
    .max_sub_group_size = SIMD_MAX_WIDTH,
    .describe_processor = x86_describe_processor,
    .describe_host = x86_describe_host,
    .traits = traits,
    .clang_arguments = (const char *const[]){PORTABLE_UNDEFINE_TRIPLE_MACROS, NULL},
    .runs_group_on_one_thread = true,
    .wants_address_spaces_inferred = true,
    .initialize_llvm = initialize_llvm,
    .generate = generate,
    .check_code = cpu_check_code,
};
