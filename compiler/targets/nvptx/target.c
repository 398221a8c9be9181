/* The target for NVIDIA's GPUs, whose code is PTX text: its table and its traits. */
#include "compiler/targets/gpu/gpu.h"
#include "compiler/targets/nvptx/nvptx.h"

#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static bool describe_processor(struct compiler_target *target)
{
    if (!starts_with(target->processor, "sm_"))
        return false;
    target->processor_features = "+ptx80";
    target->sub_group_size = GPU_WARP_SIZE;
    target->max_group_size = GPU_MAX_BLOCK_THREADS;
    target->has_fma = true;
    return true;
}

unsigned nvptx_capability(const struct compiler_target *target)
{
    return strtoul(target->processor + strlen("sm_"), NULL, 10);
}

static struct target_traits traits(const struct compiler_target *target)
{
    return (struct target_traits){
        .has_hardware_transcendentals = true,
        .has_dot4x8 = true,
        .has_native_half = true,
        .has_cheap_fmin = true,
        .has_saturating_conversions = true,
        .has_unsigned_conversions = true,
        .has_32_bit_registers = true,
        .has_textures = true,
        .has_matrix_products = nvptx_capability(target) >= 75,
        .has_bfloat16_matrix_products = nvptx_capability(target) >= 80,
        .has_async_copies = nvptx_capability(target) >= 80,
    };
}

static bool accepts_clang_builtin(const char *name, const char *signature)
{
    /* The built-ins whose names start so have no instruction on the chips that Weft supports. */
    static const char *const missing[] = {"__nvvm_compiler_", "__nvvm_ex2_approx_d", "__nvvm_lg2_approx_d",
                                          "__nvvm_memcpy",    "__nvvm_memset",       "__nvvm_shfl_",
                                          "__nvvm_vote_",     "__builtin_ptx_"};
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (starts_with(name, missing[i]))
            return false;
    /* A built-in that is declared with `long long`, "LL", expects 64 bits, and Clang's OpenCL gives it 128.
     */
    return !strstr(signature, "LL");
}

extern const struct builtin_library nvptx_builtins;

const struct target_class nvptx_target = {
    .name = "GPU",
    .binary_id = 1,
    .min_sub_group_size = 8,
    .max_sub_group_size = GPU_WARP_SIZE,
    .describe_processor = describe_processor,
    .traits = traits,
    /* OpenCL C fuses only within an expression, but NVIDIA's users expect it across statements too. */
    .clang_arguments = (const char *const[]){"-ffp-contract=fast-honor-pragmas", NULL},
    /* Kernels choose their inline PTX by this macro of NVIDIA's driver. */
    .version_macro = "__NV_CL_C_VERSION",
    .accepts_clang_builtin = accepts_clang_builtin,
    .intrinsic_prefix = "llvm.nvvm.",
    .accepts_inline_assembly = true,
    .builtins = &nvptx_builtins,
    .initialize_llvm = gpu_register_portable_back_end,
    .generate = nvptx_generate,
};
