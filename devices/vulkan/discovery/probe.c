/* Runs two fused multiply-adds of each type on the device. Vulkan lets a driver split Fma in two and flush
 * denormals, and the built-in functions have to know whether it does. */
#include "devices/vulkan/discovery/probe.h"

#include "devices/vulkan/code/assembly.h"
#include "devices/vulkan/code/pipeline.h"
#include "devices/vulkan/commands/encoder.h"

#include <float.h>
#include <string.h>

/* Each invocation has a vector of three operands and the result. */
enum { INVOCATIONS = 2 };

/* The ids of the shader. */
enum {
    MAIN = 1,
    GLSL,
    VOID,
    FUNCTION,
    UINT,
    ULONG,
    UINT3,
    REAL,
    REAL4,
    PUSH,
    PUSH_POINTER,
    PUSH_FIELD,
    INPUT_POINTER,
    REAL4_POINTER,
    PUSHED,
    INVOCATION,
    ZERO,
    STRIDE,
    LABEL,
    FIELD,
    BASE,
    IDS,
    ID,
    OFFSET,
    WIDE_OFFSET,
    ADDRESS,
    POINTER,
    OPERANDS,
    A,
    B,
    C,
    FUSED,
    RESULTS,
    ID_BOUND,
};

static VkResult create_pipeline(struct adapter *adapter, uint32_t bits, VkPipeline *pipeline)
{
    /* clang-format off */
    const uint32_t words[] = {
        ASSEMBLY_HEADER(ID_BOUND),
        OP(Capability, bits == 64 ? SpvCapabilityFloat64 : SpvCapabilityShader),
        OP(ExtInstImport, GLSL, WORD("GLSL"), WORD(".std"), WORD(".450"), 0),
        ASSEMBLY_ENTRY(MAIN, PUSHED, INVOCATION, INVOCATIONS),
        OP(Decorate, PUSH, SpvDecorationBlock),
        OP(MemberDecorate, PUSH, 0, SpvDecorationOffset, 0),
        OP(Decorate, FUSED, SpvDecorationNoContraction),
        OP(TypeVoid, VOID),
        OP(TypeFunction, FUNCTION, VOID),
        OP(TypeInt, UINT, 32, 0),
        OP(TypeInt, ULONG, 64, 0),
        OP(TypeVector, UINT3, UINT, 3),
        OP(TypeFloat, REAL, bits),
        OP(TypeVector, REAL4, REAL, 4),
        OP(TypeStruct, PUSH, ULONG),
        OP(TypePointer, PUSH_POINTER, SpvStorageClassPushConstant, PUSH),
        OP(TypePointer, PUSH_FIELD, SpvStorageClassPushConstant, ULONG),
        OP(TypePointer, INPUT_POINTER, SpvStorageClassInput, UINT3),
        OP(TypePointer, REAL4_POINTER, SpvStorageClassPhysicalStorageBuffer, REAL4),
        OP(Variable, PUSH_POINTER, PUSHED, SpvStorageClassPushConstant),
        OP(Variable, INPUT_POINTER, INVOCATION, SpvStorageClassInput),
        OP(Constant, UINT, ZERO, 0),
        OP(Constant, UINT, STRIDE, 4 * bits / 8),

        OP(Function, VOID, MAIN, SpvFunctionControlMaskNone, FUNCTION),
        OP(Label, LABEL),
        OP(AccessChain, PUSH_FIELD, FIELD, PUSHED, ZERO),
        OP(Load, ULONG, BASE, FIELD),
        OP(Load, UINT3, IDS, INVOCATION),
        OP(CompositeExtract, UINT, ID, IDS, 0),
        OP(IMul, UINT, OFFSET, ID, STRIDE),
        OP(UConvert, ULONG, WIDE_OFFSET, OFFSET),
        OP(IAdd, ULONG, ADDRESS, BASE, WIDE_OFFSET),
        OP(ConvertUToPtr, REAL4_POINTER, POINTER, ADDRESS),
        OP(Load, REAL4, OPERANDS, POINTER, SpvMemoryAccessAlignedMask, 16),
        OP(CompositeExtract, REAL, A, OPERANDS, 0),
        OP(CompositeExtract, REAL, B, OPERANDS, 1),
        OP(CompositeExtract, REAL, C, OPERANDS, 2),
        OP(ExtInst, REAL, FUSED, GLSL, GLSLstd450Fma, A, B, C),
        OP(CompositeInsert, REAL4, RESULTS, FUSED, OPERANDS, 3),
        OP(Store, POINTER, RESULTS, SpvMemoryAccessAlignedMask, 16),
        BARE_OP(Return),
        BARE_OP(FunctionEnd),
    };
    /* clang-format on */
    return pipeline_create(
        adapter, &(struct pipeline_source){words, sizeof words, .entry = ASSEMBLY_ENTRY_NAME}, pipeline);
}

static VkResult dispatch_and_wait(struct adapter *adapter, struct encoder *encoder, VkPipeline pipeline,
                                  uint64_t address)
{
    VK_TRY(encoder_begin(encoder));
    encoder_start_op(encoder, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    encoder_dispatch(encoder, pipeline, &address, sizeof address, (const uint64_t[]){1, 1, 1});
    VK_TRY(encoder_end(encoder));
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &encoder->commands};
    VK_TRY(vk.QueueSubmit(adapter->queues[0].handle, 1, &submit, VK_NULL_HANDLE));
    return vk.QueueWaitIdle(adapter->queues[0].handle);
}

static VkResult run_in(struct adapter *adapter, uint32_t bits, uint64_t address)
{
    VkPipeline pipeline = VK_NULL_HANDLE;
    struct encoder encoder;
    VK_TRY(create_pipeline(adapter, bits, &pipeline));
    VkResult result = encoder_create(&encoder, adapter, false);
    if (!result) {
        result = dispatch_and_wait(adapter, &encoder, pipeline, address);
        encoder_destroy(&encoder);
    }
    vk.DestroyPipeline(adapter->handle, pipeline, NULL);
    return result;
}

/* Sets the last number of each vector. */
static VkResult run(struct adapter *adapter, uint32_t bits, void *vectors, size_t size)
{
    struct device_memory memory;
    VK_TRY(pool_allocate(&adapter->pools[USE_HOST], size, &memory));
    memcpy(memory.host, vectors, size);
    VkResult result = run_in(adapter, bits, memory.address);
    memcpy(vectors, memory.host, size);
    pool_free(memory);
    return result;
}

/* The first product is 1 - epsilon^2, which rounds to 1 unless the addition is fused with it. The results
 * are compared as bits, because the application's thread may itself treat denormals as zero. */
static VkResult measure(struct adapter *adapter, struct arithmetic *arithmetic)
{
    float floats[INVOCATIONS][4] = {{1 + FLT_EPSILON, 1 - FLT_EPSILON, -1}, {FLT_TRUE_MIN, 1, 0}};
    double doubles[INVOCATIONS][4] = {{1 + DBL_EPSILON, 1 - DBL_EPSILON, -1}, {DBL_TRUE_MIN, 1, 0}};
    uint32_t float_bits = 0;
    uint64_t double_bits = 0;
    VK_TRY(run(adapter, 32, floats, sizeof floats));
    if (adapter->physical.processor.features & VULKAN_FLOAT64)
        VK_TRY(run(adapter, 64, doubles, sizeof doubles));
    memcpy(&float_bits, &floats[1][3], sizeof float_bits);
    memcpy(&double_bits, &doubles[1][3], sizeof double_bits);
    *arithmetic =
        (struct arithmetic){{floats[0][3] < 0, float_bits == 1}, {doubles[0][3] < 0, double_bits == 1}};
    return VK_SUCCESS;
}

static VkResult recall_or_measure(struct adapter *adapter, struct arithmetic *arithmetic)
{
    struct bytes key = {0}, saved = {0};
    adapter_start_cache_key(adapter, "arithmetic", &key);
    VkResult result = key.failed ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
    if (!result && compiler_cache_load(key.data, key.size, &saved) && saved.size == sizeof *arithmetic) {
        memcpy(arithmetic, saved.data, saved.size);
    } else if (!result && !(result = adapter_enter(adapter))) {
        result = measure(adapter, arithmetic);
        adapter_leave();
        if (!result)
            compiler_cache_store(key.data, key.size, arithmetic, sizeof *arithmetic);
    }
    bytes_free(&key);
    bytes_free(&saved);
    return result;
}

VkResult probe_arithmetic(struct adapter *adapter, struct arithmetic *arithmetic)
{
    uint32_t has = adapter->physical.processor.features;
    uint32_t wanted =
        VULKAN_FMA32 | VULKAN_DENORMALS32 | (has & VULKAN_FLOAT64 ? VULKAN_FMA64 | VULKAN_DENORMALS64 : 0);
    *arithmetic = (struct arithmetic){0};
    if ((has & wanted) != wanted)
        VK_TRY(recall_or_measure(adapter, arithmetic));
    arithmetic->floats.fuses |= (has & VULKAN_FMA32) != 0;
    arithmetic->floats.keeps_denormals |= (has & VULKAN_DENORMALS32) != 0;
    arithmetic->doubles.fuses |= (has & VULKAN_FMA64) != 0;
    arithmetic->doubles.keeps_denormals |= (has & VULKAN_DENORMALS64) != 0;
    return VK_SUCCESS;
}
