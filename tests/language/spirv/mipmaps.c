/* Tests the instructions and operands with which SPIR-V names a mip level. */
#include "modules.h"
#include "support/images.h"

/* The kernel samples and reads level 1 and queries the image, and then writes to level 2. */
static const char text[] =
    "OpCapability Addresses OpCapability Kernel OpCapability Int64 OpCapability ImageBasic\n"
    "OpCapability ImageMipmap OpCapability LiteralSampler\n"
    "OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k \"k\"\n"
    "%void = OpTypeVoid %uint = OpTypeInt 32 0 %float = OpTypeFloat 32\n"
    "%uint2 = OpTypeVector %uint 2 %uint4 = OpTypeVector %uint 4 %float2 = OpTypeVector %float 2\n"
    "%source = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly %target = OpTypeImage %void 2D 0 0 0 0 Unknown "
    "WriteOnly\n"
    "%sampler = OpTypeSampler %sampled = OpTypeSampledImage %source %pointer = OpTypePointer CrossWorkgroup "
    "%uint4\n"
    "%type = OpTypeFunction %void %source %target %pointer\n"
    "%one = OpConstant %uint 1 %two = OpConstant %uint 2 %lod = OpConstant %float 1 %half = OpConstant "
    "%float 0.5\n"
    "%zero = OpConstant %float 0 %step = OpConstantComposite %float2 %half %zero %corner = OpConstantNull "
    "%uint2\n"
    "%nearest = OpConstantSampler %sampler ClampToEdge 1 Nearest\n"
    "%k = OpFunction %void None %type %in = OpFunctionParameter %source %written = OpFunctionParameter "
    "%target\n"
    "%out = OpFunctionParameter %pointer %entry = OpLabel %pair = OpSampledImage %sampled %in %nearest\n"
    "%by_lod = OpImageSampleExplicitLod %uint4 %pair %step Lod %lod\n"
    "%by_gradient = OpImageSampleExplicitLod %uint4 %pair %step Grad %step %step\n"
    "%read = OpImageRead %uint4 %in %corner Lod %one\n"
    "%size = OpImageQuerySizeLod %uint2 %in %two %levels = OpImageQueryLevels %uint %in\n"
    "%samples = OpVectorShuffle %uint2 %by_lod %by_gradient 0 4 %result = OpCompositeConstruct %uint4 "
    "%samples %size\n"
    "OpStore %out %result %color = OpCompositeInsert %uint4 %levels %read 1\n"
    "OpImageWrite %written %corner %color Lod %two OpReturn OpFunctionEnd\n";

static void instructions_reach_their_levels(void **state)
{
    struct fixture *fixture = *state;
    cl_image_format format = {CL_RG, CL_UNSIGNED_INT32};
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 8, 2, .num_mip_levels = 3};
    cl_mem source = make_image(fixture, 0, format, description, NULL),
           target = make_image(fixture, 0, format, description, NULL);
    for (cl_uint level = 0; level < 3; level++)
        assert_ok(clEnqueueFillImage(fixture->queue, source, (cl_uint[4]){10 + level},
                                     (size_t[]){0, 0, level}, (size_t[]){8 >> level, 1, 1}, 0, NULL, NULL));
    cl_mem out = make_buffer(fixture, sizeof(cl_uint4), NULL);
    cl_kernel kernel = program_kernel(fixture, build_module(fixture, assemble(fixture, text)), "k");
    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(source), ARG(target), ARG(out));
    assert_buffer(fixture, out, ((cl_uint[]){11, 12, 2, 1}), 4);

    cl_uint texel[2];
    assert_ok(clEnqueueReadImage(fixture->queue, target, CL_TRUE, (size_t[]){0, 0, 2}, (size_t[]){1, 1, 1}, 0,
                                 0, texel, 0, NULL, NULL));
    assert_elements(texel, ((cl_uint[]){11, 3}), 2);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(instructions_reach_their_levels));
}
