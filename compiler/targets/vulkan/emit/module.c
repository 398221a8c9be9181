/* Emits a whole module: its capabilities, the size of its workgroups, its functions and its entry point. */
#include "compiler/targets/vulkan/emit/emitter.h"

static void start_module(struct emitter *emitter)
{
    static const SpvCapability capabilities[] = {
        SpvCapabilityShader, SpvCapabilityPhysicalStorageBufferAddresses, SpvCapabilityVulkanMemoryModel,
        SpvCapabilityVulkanMemoryModelDeviceScope};
    struct writer *writer = &emitter->writer;
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        writer_require(writer, capabilities[i], NULL);
    if (emitter->vulkan->facts->needs_sub_group_size)
        writer_require(writer, SpvCapabilityGroupNonUniform, NULL);
    word_list name = {0};
    writer_push_text(writer, &name, "GLSL.std.450");
    emitter->glsl = writer_define(writer, SECTION_IMPORTS, SpvOpExtInstImport, 0, WORDS_OF(name));
    writer_add(writer, SECTION_ENTRY, SpvOpMemoryModel,
               WORDS(SpvAddressingModelPhysicalStorageBuffer64, SpvMemoryModelVulkan));
}

static bool has_fixed_size(const struct job *job)
{
    return job->kernel->observes_groups && job->specialization->local_size[0];
}

/* A kernel that works across lanes has all its work-items in dimension 0; see entry.c. */
static void declare_variable_size(struct emitter *emitter)
{
    struct writer *writer = &emitter->writer;
    uint32_t word = emitter_type(emitter, emitter->vulkan->i32), *size = emitter->group_size;
    for (unsigned d = 0; d < 3; d++) {
        size[d] = writer_define(writer, SECTION_GLOBALS, SpvOpSpecConstant, word, WORDS(1));
        emit_decoration(emitter, WORDS(size[d], SpvDecorationSpecId, VULKAN_LOCAL_SIZE_ID + d));
    }
    uint32_t shape[] = {size[0], size[1], size[2]};
    for (unsigned d = 1; d < 3 && emitter->vulkan->facts->needs_sub_group_size; d++) {
        shape[0] = writer_share(writer, SpvOpSpecConstantOp, word, WORDS(SpvOpIMul, shape[0], size[d]));
        shape[d] = emitter_u32(emitter, 1);
    }
    uint32_t whole = writer_share(writer, SpvOpSpecConstantComposite,
                                  emitter_type(emitter, LLVMVectorType(emitter->vulkan->i32, 3)),
                                  (struct words){shape, 3});
    emit_decoration(emitter, WORDS(whole, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize));
}

static void add_mode(struct emitter *emitter, uint32_t entry, SpvExecutionMode mode, SpvCapability capability,
                     unsigned width)
{
    writer_require(&emitter->writer, capability, NULL);
    writer_add(&emitter->writer, SECTION_ENTRY, SpvOpExecutionMode, WORDS(entry, mode, width));
}

/* The features for floats and doubles are the two bits that follow each of those for halves. */
static void add_float_modes(struct emitter *emitter, uint32_t entry)
{
    const struct vulkan *vulkan = emitter->vulkan;
    for (unsigned i = 0, width = 16; i < 3; i++, width *= 2) {
        if (!(emitter->float_widths & width))
            continue;
        if (width != 32)
            writer_require(&emitter->writer, width == 16 ? SpvCapabilityFloat16 : SpvCapabilityFloat64, NULL);
        if (vulkan_has(vulkan, VULKAN_SPECIAL_VALUES16 << i))
            add_mode(emitter, entry, SpvExecutionModeSignedZeroInfNanPreserve,
                     SpvCapabilitySignedZeroInfNanPreserve, width);
        if (vulkan_has(vulkan, VULKAN_DENORMALS16 << i) &&
            !(width == 32 && vulkan->job->module->options.flush_denormals))
            add_mode(emitter, entry, SpvExecutionModeDenormPreserve, SpvCapabilityDenormPreserve, width);
        if (vulkan_has(vulkan, VULKAN_ROUND_TO_EVEN16 << i))
            add_mode(emitter, entry, SpvExecutionModeRoundingModeRTE, SpvCapabilityRoundingModeRTE, width);
    }
}

static void declare_entry_point(struct emitter *emitter)
{
    const struct vulkan *vulkan = emitter->vulkan;
    struct writer *writer = &emitter->writer;
    uint32_t entry = emitter_function_id(emitter, vulkan->entry);
    word_list operands = {0};
    ARRAY_PUSH(emitter->arena, operands, SpvExecutionModelGLCompute);
    ARRAY_PUSH(emitter->arena, operands, entry);
    writer_push_text(writer, &operands, KERNEL_ENTRY_NAME);
    for (size_t i = 0; i < emitter->interface.count; i++)
        ARRAY_PUSH(emitter->arena, operands, emitter->interface.items[i]);
    writer_add(writer, SECTION_ENTRY, SpvOpEntryPoint, WORDS_OF(operands));

    const uint32_t *size = vulkan->job->specialization->local_size;
    if (has_fixed_size(vulkan->job))
        writer_add(writer, SECTION_ENTRY, SpvOpExecutionMode,
                   vulkan->facts->needs_sub_group_size
                       ? WORDS(entry, SpvExecutionModeLocalSize, size[0] * size[1] * size[2], 1, 1)
                       : WORDS(entry, SpvExecutionModeLocalSize, size[0], size[1], size[2]));
    if (vulkan->facts->needs_sub_group_size && vulkan_has(vulkan, VULKAN_RECONVERGENCE)) {
        writer_require_extension(writer, "SPV_KHR_maximal_reconvergence");
        writer_add(writer, SECTION_ENTRY, SpvOpExecutionMode,
                   WORDS(entry, EXECUTION_MODE_MAXIMALLY_RECONVERGES));
    }
    add_float_modes(emitter, entry);
}

void vulkan_emit(struct vulkan *vulkan)
{
    struct arena *arena = vulkan->arena;
    struct emitter emitter = {vulkan,
                              arena,
                              .writer = {.arena = arena, .shared.arena = arena},
                              .parts.arena = arena,
                              .functions.arena = arena,
                              .read_only.arena = arena,
                              .arrays = ARENA_NEW(arena, uint32_t, vulkan->arrays.count + 1)};
    start_module(&emitter);
    if (!has_fixed_size(vulkan->job))
        declare_variable_size(&emitter);
    FOR_EACH_FUNCTION (function, vulkan->job->ir)
        if (!LLVMIsDeclaration(function))
            emitter_function(&emitter, function);
    declare_entry_point(&emitter);
    writer_finish(&emitter.writer, &vulkan->job->code->image);
}
