/* Lists the SPIR-V instruction sets, extensions and capabilities that a target accepts. Each follows from the
 * target's OpenCL extensions and features, so the device's queries and the reader always agree. */
#include "compiler/spirv/reader.h"

static const char *const instruction_sets[] = {"OpenCL.std", "OpenCL.DebugInfo.100"};

/* In both tables, `needs` is the OpenCL extension or feature that the target must have, or NULL. */
static const struct {
    const char *name, *needs;
} extensions[] = {
    {"SPV_EXT_optnone", NULL},
    {"SPV_EXT_shader_atomic_float16_add", "__opencl_c_ext_fp16_global_atomic_add"},
    {"SPV_EXT_shader_atomic_float_add", "cl_ext_float_atomics"},
    {"SPV_EXT_shader_atomic_float_min_max", "cl_ext_float_atomics"},
    {"SPV_INTEL_bfloat16_conversion", "cl_intel_bfloat16_conversions"},
    {"SPV_INTEL_fp_fast_math_mode", NULL},
    {"SPV_INTEL_memory_access_aliasing", NULL},
    {"SPV_INTEL_optnone", NULL},
    {"SPV_INTEL_subgroups", "cl_intel_spirv_subgroups"},
    {"SPV_INTEL_unstructured_loop_controls", NULL},
    {"SPV_KHR_bfloat16", "cl_intel_bfloat16_conversions"},
    {"SPV_KHR_bit_instructions", "cl_khr_extended_bit_ops"},
    {"SPV_KHR_cooperative_matrix", "cl_weft_cooperative_matrix"},
    {"SPV_KHR_expect_assume", NULL},
    {"SPV_KHR_integer_dot_product", "cl_khr_integer_dot_product"},
    {"SPV_KHR_linkonce_odr", NULL},
    {"SPV_KHR_no_integer_wrap_decoration", NULL},
    {"SPV_KHR_non_semantic_info", NULL},
    {"SPV_KHR_shader_clock", "cl_khr_kernel_clock"},
    {"SPV_KHR_subgroup_rotate", "cl_khr_subgroup_rotate"},
    {"SPV_KHR_uniform_group_instructions", "cl_khr_work_group_uniform_arithmetic"},
};

static const struct {
    uint32_t capability;
    const char *needs;
} capabilities[] = {
    {SpvCapabilityAddresses, NULL},
    {SpvCapabilityAtomicFloat16AddEXT, "__opencl_c_ext_fp16_global_atomic_add"},
    {SpvCapabilityAtomicFloat16MinMaxEXT, "__opencl_c_ext_fp16_global_atomic_min_max"},
    {SpvCapabilityAtomicFloat32AddEXT, "__opencl_c_ext_fp32_global_atomic_add"},
    {SpvCapabilityAtomicFloat32MinMaxEXT, "__opencl_c_ext_fp32_global_atomic_min_max"},
    {SpvCapabilityAtomicFloat64AddEXT, "__opencl_c_ext_fp64_global_atomic_add"},
    {SpvCapabilityAtomicFloat64MinMaxEXT, "__opencl_c_ext_fp64_global_atomic_min_max"},
    {CAPABILITY_BFLOAT16_CONVERSION, "cl_intel_bfloat16_conversions"},
    {CAPABILITY_BFLOAT16_COOPERATIVE_MATRIX, "cl_weft_cooperative_matrix"},
    {CAPABILITY_BFLOAT16_TYPE, "cl_intel_bfloat16_conversions"},
    {SpvCapabilityBitInstructions, "cl_khr_extended_bit_ops"},
    {CAPABILITY_COOPERATIVE_MATRIX, "cl_weft_cooperative_matrix"},
    {SpvCapabilityDotProduct, "cl_khr_integer_dot_product"},
    {SpvCapabilityDotProductInput4x8Bit, "__opencl_c_integer_dot_product_input_4x8bit"},
    {SpvCapabilityDotProductInput4x8BitPacked, "__opencl_c_integer_dot_product_input_4x8bit_packed"},
    {SpvCapabilityExpectAssumeKHR, NULL},
    {SpvCapabilityFloat16, "cl_khr_fp16"},
    {SpvCapabilityFloat16Buffer, NULL},
    {SpvCapabilityFloat64, "cl_khr_fp64"},
    {SpvCapabilityFPFastMathModeINTEL, NULL},
    {SpvCapabilityGenericPointer, "__opencl_c_generic_address_space"},
    {SpvCapabilityGroupNonUniform, "cl_khr_subgroup_non_uniform_vote"},
    {SpvCapabilityGroupNonUniformArithmetic, "cl_khr_subgroup_non_uniform_arithmetic"},
    {SpvCapabilityGroupNonUniformBallot, "cl_khr_subgroup_ballot"},
    {SpvCapabilityGroupNonUniformClustered, "cl_khr_subgroup_clustered_reduce"},
    {SpvCapabilityGroupNonUniformRotateKHR, "cl_khr_subgroup_rotate"},
    {SpvCapabilityGroupNonUniformShuffle, "cl_khr_subgroup_shuffle"},
    {SpvCapabilityGroupNonUniformShuffleRelative, "cl_khr_subgroup_shuffle_relative"},
    {SpvCapabilityGroupNonUniformVote, "cl_khr_subgroup_non_uniform_vote"},
    {SpvCapabilityGroups, "__opencl_c_subgroups"},
    {SpvCapabilityGroupUniformArithmeticKHR, "cl_khr_work_group_uniform_arithmetic"},
    {SpvCapabilityImage1D, "__opencl_c_images"},
    {SpvCapabilityImageBasic, "__opencl_c_images"},
    {SpvCapabilityImageBuffer, "__opencl_c_images"},
    {SpvCapabilityImageMipmap, "cl_khr_mipmap_image_writes"},
    {SpvCapabilityImageReadWrite, "__opencl_c_read_write_images"},
    {SpvCapabilityInt16, NULL},
    {SpvCapabilityInt64, NULL},
    {SpvCapabilityInt64Atomics, "cl_khr_int64_extended_atomics"},
    {SpvCapabilityInt8, NULL},
    {SpvCapabilityKernel, NULL},
    {SpvCapabilityLinkage, NULL},
    {SpvCapabilityLiteralSampler, "__opencl_c_images"},
    {SpvCapabilityMemoryAccessAliasingINTEL, NULL},
    {SpvCapabilityOptNoneINTEL, NULL},
    {SpvCapabilitySampled1D, "__opencl_c_images"},
    {SpvCapabilitySampledBuffer, "__opencl_c_images"},
    {SpvCapabilityShaderClockKHR, "cl_khr_kernel_clock"},
    /* In SPIR-V this capability implies DeviceEnqueue, but OpenCL requires it wherever there are sub-groups.
     */
    {SpvCapabilitySubgroupDispatch, "__opencl_c_subgroups"},
    {SpvCapabilitySubgroupBufferBlockIOINTEL, "cl_intel_spirv_subgroups"},
    {SpvCapabilitySubgroupImageBlockIOINTEL, "__opencl_c_images"},
    {SpvCapabilitySubgroupShuffleINTEL, "cl_intel_spirv_subgroups"},
    {SpvCapabilityUniformDecoration, NULL},
    {SpvCapabilityUnstructuredLoopControlsINTEL, NULL},
    {SpvCapabilityVector16, NULL},
    {SpvCapabilityPipes, "__opencl_c_pipes"},
    {SpvCapabilityDeviceEnqueue, "__opencl_c_device_enqueue"},
};

_Static_assert(COUNT_OF(extensions) <= SPIRV_MAX_EXTENSIONS, "struct spirv_support is too small");
_Static_assert(COUNT_OF(capabilities) <= SPIRV_MAX_CAPABILITIES, "struct spirv_support is too small");

struct spirv_support compiler_spirv_support(const struct compiler_target *target)
{
    struct spirv_support support = {.instruction_sets = instruction_sets,
                                    .instruction_set_count = COUNT_OF(instruction_sets)};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (!extensions[i].needs || compiler_target_has(target, extensions[i].needs))
            support.extensions[support.extension_count++] = extensions[i].name;
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        if (!capabilities[i].needs || compiler_target_has(target, capabilities[i].needs))
            support.capabilities[support.capability_count++] = capabilities[i].capability;
    return support;
}

const char *spirv_capability_needs(uint32_t capability)
{
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        if (capabilities[i].capability == capability)
            return capabilities[i].needs;
    return NULL;
}
