/* The target for GPUs with a Vulkan driver, whose code is SPIR-V: its table and its traits. */
#include "compiler/targets/gpu/gpu.h"
#include "compiler/targets/vulkan/processor.h"
#include "compiler/targets/vulkan/vulkan.h"

static struct target_traits traits(const struct compiler_target *target)
{
    uint32_t features = vulkan_processor_of(target).features;
    return (struct target_traits){
        .has_hardware_transcendentals = features & VULKAN_ACCURATE_TRANSCENDENTALS,
        .has_native_approximations = true,
        .has_dot4x8 = features & VULKAN_DOT_PRODUCT,
        .has_native_half = (features & VULKAN_NATIVE_HALF) == VULKAN_NATIVE_HALF,
        .has_cheap_fmin = true,
        .has_unsigned_conversions = true,
        .has_32_bit_registers = true,
    };
}

static const char *const clang_arguments[] = {
    /* OpenCL C fuses only within an expression, but the users of GPUs expect it across statements too. */
    "-ffp-contract=fast-honor-pragmas",
    /* Before OpenCL C 3.0, Clang would declare the sub-group functions only with cl_khr_subgroups. */
    "-D__opencl_subgroup_builtins=1", PORTABLE_UNDEFINE_TRIPLE_MACROS, NULL};

extern const struct builtin_library vulkan_builtins;

const struct target_class vulkan_target = {
    .name = "Vulkan device",
    .binary_id = 2,
    .min_sub_group_size = VULKAN_MIN_SUB_GROUP_SIZE,
    .describe_processor = vulkan_describe_named_processor,
    .traits = traits,
    .clang_arguments = clang_arguments,
    .has_no_calls = true,
    .wants_address_spaces_inferred = true,
    .builtins = &vulkan_builtins,
    .initialize_llvm = gpu_register_portable_back_end,
    .generate = vulkan_generate,
};
