/* The target for GPUs with a Vulkan driver, whose code is SPIR-V: its table and its traits. */
#include "compiler/targets/gpu/gpu.h"
#include "compiler/targets/vulkan/processor.h"
#include "compiler/targets/vulkan/vulkan.h"

static struct target_traits traits(const struct compiler_target *target)
{
    uint32_t features = vulkan_processor_of(target).features;
    return (struct target_traits){
        .has_dot4x8 = features & VULKAN_DOT_PRODUCT,
        .has_native_half = (features & VULKAN_NATIVE_HALF) == VULKAN_NATIVE_HALF,
        .has_cheap_fmin = true,
        .has_unsigned_conversions = true,
        .has_32_bit_registers = true,
    };
}

extern const struct builtin_library vulkan_builtins;

const struct target_class vulkan_target = {
    .name = "Vulkan device",
    .binary_id = 2,
    .min_sub_group_size = 8,
    .max_sub_group_size = TARGET_MAX_SUB_GROUP_SIZE,
    .describe_processor = vulkan_describe_named_processor,
    .traits = traits,
    /* OpenCL C fuses only within an expression, but the users of GPUs expect it across statements too. */
    .clang_arguments =
        (const char *const[]){"-ffp-contract=fast-honor-pragmas", PORTABLE_UNDEFINE_TRIPLE_MACROS, NULL},
    .wants_address_spaces_inferred = true,
    .builtins = &vulkan_builtins,
    .initialize_llvm = gpu_register_portable_back_end,
    .generate = vulkan_generate,
};
