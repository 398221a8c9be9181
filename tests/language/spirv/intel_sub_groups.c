/* Tests the execution mode SubgroupSize and the instructions of SPV_INTEL_subgroups. */
#include "modules.h"

#include "support/images.h"

enum { WIDTH = 8, ITEMS = 2 * WIDTH, WORDS = 4 * ITEMS };

static const char needs[] = "OpCapability SubgroupDispatch\n OpCapability SubgroupShuffleINTEL\n"
                            "OpCapability SubgroupBufferBlockIOINTEL\n OpExtension \"SPV_INTEL_subgroups\"";
static const char eight_lanes[] = "OpExecutionMode %k SubgroupSize 8";

/* Runs one group on a buffer whose word n holds 100 + n, and returns the buffer. */
static const cl_uint *run(struct fixture *fixture, struct parts parts, size_t items)
{
    cl_uint words[WORDS];
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = 100 + i;
    cl_mem out = make_buffer(fixture, sizeof words, words);
    cl_kernel kernel = program_kernel(fixture, build_module(fixture, assemble_kernel(fixture, parts)), "k");
    RUN_KERNEL(fixture, kernel, RANGE(items, items), ARG(out));
    return read_buffer(fixture, out);
}

/* Returns the sub-group size of a kernel with these execution modes. */
static cl_uint size_with(struct fixture *fixture, const char *modes, bool shuffles)
{
    struct parts parts = {
        needs,
        .interface = "%size",
        .modes = modes,
        .decorations = "OpDecorate %size BuiltIn SubgroupMaxSize",
        .globals = "%number = OpTypePointer Input %uint\n %size = OpVariable %number Input",
        .body = shuffles ? "%x = OpLoad %uint %size\n %result = OpSubgroupShuffleINTEL %uint %x %0"
                         : "%result = OpLoad %uint %size"};
    return *run(fixture, parts, 1);
}

static void only_the_execution_mode_changes_the_size(void **state)
{
    for (cl_uint size = 8; size <= MIN(32, largest_sub_group(((struct fixture *)*state)->device)); size *= 2)
        assert_int_equal(
            size_with(*state, format_text(*state, "OpExecutionMode %%k SubgroupSize %u", size), true), size);
    assert_int_equal(size_with(*state, NULL, true), size_with(*state, NULL, false));
}

static void check_shuffle(struct fixture *fixture, const char *instruction, const cl_uint expected[WIDTH])
{
    const char *body = format_text(fixture, "%%other = OpIMul %%uint %%id %%4\n %%result = %s", instruction);
    assert_elements(run(fixture, (struct parts){needs, .modes = eight_lanes, .body = body}, ITEMS) + WIDTH,
                    expected, WIDTH);
}

static void shuffles_stay_within_the_sub_group(void **state)
{
    check_shuffle(*state, "OpSubgroupShuffleINTEL %uint %id %2", (cl_uint[]){10, 10, 10, 10, 10, 10, 10, 10});
    check_shuffle(*state, "OpSubgroupShuffleXorINTEL %uint %id %1",
                  (cl_uint[]){9, 8, 11, 10, 13, 12, 15, 14});
    check_shuffle(*state, "OpSubgroupShuffleDownINTEL %uint %id %other %2",
                  (cl_uint[]){10, 11, 12, 13, 14, 15, 32, 36});
    check_shuffle(*state, "OpSubgroupShuffleUpINTEL %uint %other %id %2",
                  (cl_uint[]){56, 60, 8, 9, 10, 11, 12, 13});
}

static void blocks_have_a_row_for_each_component(void **state)
{
    struct parts parts = {needs, .modes = eight_lanes,
                          .globals = "%uint2 = OpTypeVector %uint 2\n %sixteen = OpConstant %uint 16\n "
                                     "%thirty_two = OpConstant %uint 32",
                          .body = "%from = OpPtrAccessChain %pointer %out %sixteen\n %to = OpPtrAccessChain "
                                  "%pointer %out %thirty_two\n"
                                  "%rows = OpSubgroupBlockReadINTEL %uint2 %from\n"
                                  "%swapped = OpVectorShuffle %uint2 %rows %rows 1 0\n"
                                  "OpSubgroupBlockWriteINTEL %to %swapped\n"
                                  "%result = OpCompositeExtract %uint %rows 1"};
    const cl_uint *words = run(*state, parts, WIDTH);
    for (cl_uint lane = 0; lane < WIDTH; lane++) {
        assert_int_equal(words[lane], 124 + lane);
        assert_int_equal(words[32 + lane], 124 + lane);
        assert_int_equal(words[40 + lane], 116 + lane);
    }
}

static void image_blocks_are_copied_unconverted(void **state)
{
    static const char text[] =
        "OpCapability Addresses\n OpCapability Kernel\n OpCapability Int16\n OpCapability ImageBasic\n"
        "OpCapability SubgroupDispatch\n OpCapability SubgroupImageBlockIOINTEL\n OpExtension "
        "\"SPV_INTEL_subgroups\"\n"
        "OpMemoryModel Physical64 OpenCL\n OpEntryPoint Kernel %k \"k\"\n OpExecutionMode %k SubgroupSize 8\n"
        "%void = OpTypeVoid\n %uint = OpTypeInt 32 0\n %ushort = OpTypeInt 16 0\n"
        "%uint2 = OpTypeVector %uint 2\n %ushort2 = OpTypeVector %ushort 2\n %origin = OpConstantNull "
        "%uint2\n"
        "%source = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly\n"
        "%target = OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly\n"
        "%signature = OpTypeFunction %void %source %target\n %k = OpFunction %void None %signature\n"
        "%from = OpFunctionParameter %source\n %to = OpFunctionParameter %target\n %start = OpLabel\n"
        "%rows = OpSubgroupImageBlockReadINTEL %ushort2 %from %origin\n"
        "%swapped = OpVectorShuffle %ushort2 %rows %rows 1 0\n"
        "OpSubgroupImageBlockWriteINTEL %to %origin %swapped\n OpReturn\n OpFunctionEnd\n";
    struct fixture *fixture = *state;
    cl_uint texels[] = {1, 2, 3, 4, 5, 6, 7, 8}, copied[COUNT_OF(texels)];
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
    cl_mem from =
        make_image(fixture, CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_RGBA, CL_UNORM_INT8}, shape, texels);
    cl_mem to = make_image(fixture, 0, (cl_image_format){CL_R, CL_FLOAT}, shape, NULL);
    RUN_KERNEL(fixture, program_kernel(fixture, build_module(fixture, assemble(fixture, text)), "k"),
               RANGE(WIDTH, WIDTH), ARG(from), ARG(to));
    assert_ok(clEnqueueReadImage(fixture->queue, to, CL_TRUE, (size_t[3]){0}, (size_t[]){4, 2, 1}, 0, 0,
                                 copied, 0, NULL, NULL));
    assert_elements(copied, ((cl_uint[]){5, 6, 7, 8, 1, 2, 3, 4}), COUNT_OF(copied));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(only_the_execution_mode_changes_the_size),
                     ON_EACH_DEVICE(shuffles_stay_within_the_sub_group),
                     ON_EACH_DEVICE(blocks_have_a_row_for_each_component),
                     ON_EACH_DEVICE_WITH(image_blocks_are_copied_unconverted, NEEDS_IMAGES));
}
