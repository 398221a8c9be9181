/* The instruction sets, extensions and capabilities that modules may use. */
#include "compiler/compiler.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

static const char *const instruction_sets[] = {"OpenCL.std", "OpenCL.DebugInfo.100"};

static const char *const extensions[] = {
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
};

/* Those that not every device has come last. */
static const uint32_t capabilities[] = {
    SpvCapabilityAddresses,
    SpvCapabilityAtomicFloat16AddEXT,
    SpvCapabilityAtomicFloat16MinMaxEXT,
    SpvCapabilityAtomicFloat32AddEXT,
    SpvCapabilityAtomicFloat32MinMaxEXT,
    SpvCapabilityAtomicFloat64AddEXT,
    SpvCapabilityAtomicFloat64MinMaxEXT,
    SpvCapabilityBitInstructions,
    SpvCapabilityDotProduct,
    SpvCapabilityDotProductInput4x8Bit,
    SpvCapabilityDotProductInput4x8BitPacked,
    SpvCapabilityExpectAssumeKHR,
    SpvCapabilityFloat16,
    SpvCapabilityFloat16Buffer,
    SpvCapabilityFloat64,
    SpvCapabilityGenericPointer,
    SpvCapabilityGroupNonUniform,
    SpvCapabilityGroupNonUniformArithmetic,
    SpvCapabilityGroupNonUniformBallot,
    SpvCapabilityGroupNonUniformClustered,
    SpvCapabilityGroupNonUniformRotateKHR,
    SpvCapabilityGroupNonUniformShuffle,
    SpvCapabilityGroupNonUniformShuffleRelative,
    SpvCapabilityGroupNonUniformVote,
    SpvCapabilityGroups,
    SpvCapabilityImage1D,
    SpvCapabilityImageBasic,
    SpvCapabilityImageBuffer,
    SpvCapabilityImageReadWrite,
    SpvCapabilityInt16,
    SpvCapabilityInt64,
    SpvCapabilityInt64Atomics,
    SpvCapabilityInt8,
    SpvCapabilityKernel,
    SpvCapabilityLinkage,
    SpvCapabilityLiteralSampler,
    SpvCapabilitySampled1D,
    SpvCapabilitySampledBuffer,
    SpvCapabilityShaderClockKHR,
    SpvCapabilitySubgroupDispatch,
    SpvCapabilityUniformDecoration,
    SpvCapabilityVector16,
    SpvCapabilityPipes,
    SpvCapabilityDeviceEnqueue,
};

static bool has_feature(const struct compiler_target *target, const char *name)
{
    for (const struct capability *feature = target->features; feature->name; feature++)
        if (!strcmp(feature->name, name))
            return true;
    return false;
}

struct spirv_support compiler_spirv_support(const struct compiler_target *target)
{
    /* SubgroupDispatch implies DeviceEnqueue, but OpenCL asks for it wherever there are sub-groups. */
    size_t missing = !has_feature(target, "__opencl_c_pipes")            ? 2
                     : !has_feature(target, "__opencl_c_device_enqueue") ? 1
                                                                         : 0;
    return (struct spirv_support){instruction_sets, COUNT_OF(instruction_sets),
                                  extensions,       COUNT_OF(extensions),
                                  capabilities,     COUNT_OF(capabilities) - missing};
}
