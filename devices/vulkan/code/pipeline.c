/* Creates pipelines. Each has a pipeline cache of its own, whose data is one entry of Weft's disk cache. */
#include "devices/vulkan/code/pipeline.h"

#include "devices/vulkan/driver_stack.h"

#include <stdlib.h>

_Static_assert(VULKAN_LOCAL_SIZE_ID == 0 && VULKAN_DYNAMIC_LOCAL_ID == 3,
               "a shape lists the constants by id");

static VkResult compile_module(struct adapter *adapter, const struct pipeline_source *source,
                               VkShaderModule module, VkPipelineCache cache, VkPipeline *pipeline)
{
    VkSpecializationMapEntry entries[sizeof source->shape / sizeof(uint32_t)];
    for (uint32_t id = 0; id < COUNT_OF(entries); id++)
        entries[id] = (VkSpecializationMapEntry){id, id * sizeof(uint32_t), sizeof(uint32_t)};
    VkSpecializationInfo constants = {COUNT_OF(entries), entries, sizeof source->shape, &source->shape};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT sub_groups = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
        .requiredSubgroupSize = adapter->physical.processor.sub_group_size};

    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module,
                                                  .pName = source->entry, .pSpecializationInfo = &constants},
                                        .layout = adapter->layout};
    if (source->needs_sub_group_size && adapter->physical.requires_sub_group_size)
        info.stage.pNext = &sub_groups;
    if (source->keeps_statistics)
        info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                     VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    return vk.CreateComputePipelines(adapter->handle, cache, 1, &info, NULL, pipeline);
}

static VkResult compile(struct adapter *adapter, const struct pipeline_source *source, VkPipelineCache cache,
                        VkPipeline *pipeline)
{
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = source->size,
                                     .pCode = source->words};
    VkShaderModule module = VK_NULL_HANDLE;
    VK_TRY(vk.CreateShaderModule(adapter->handle, &info, NULL, &module));
    VkResult result = compile_module(adapter, source, module, cache, pipeline);
    vk.DestroyShaderModule(adapter->handle, module, NULL);
    return result;
}

/* Some drivers put nothing in a pipeline cache but its header. */
static void save_cache(struct adapter *adapter, VkPipelineCache cache, const struct bytes *key)
{
    size_t size = 0;
    if (vk.GetPipelineCacheData(adapter->handle, cache, &size, NULL) ||
        size <= sizeof(VkPipelineCacheHeaderVersionOne))
        return;
    void *data = malloc(size);
    if (data && !vk.GetPipelineCacheData(adapter->handle, cache, &size, data))
        compiler_cache_store(key->data, key->size, data, size);
    free(data);
}

static VkResult compile_with_cache(struct adapter *adapter, const struct pipeline_source *source,
                                   const struct bytes *key, VkPipeline *pipeline)
{
    struct bytes saved = {0};
    bool is_saved = compiler_cache_load(key->data, key->size, &saved);
    VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = is_saved ? saved.size : 0,
                                      .pInitialData = saved.data};
    VkPipelineCache cache = VK_NULL_HANDLE;
    VkResult result = vk.CreatePipelineCache(adapter->handle, &info, NULL, &cache);
    if (!result) {
        result = compile(adapter, source, cache, pipeline);
        if (!result && !is_saved)
            save_cache(adapter, cache, key);
        vk.DestroyPipelineCache(adapter->handle, cache, NULL);
    }
    bytes_free(&saved);
    return result;
}

struct request {
    struct adapter *adapter;
    const struct pipeline_source *source;
    VkPipeline *pipeline;
};

static VkResult create(void *argument)
{
    const struct request *request = argument;
    struct adapter *adapter = request->adapter;
    const struct pipeline_source *source = request->source;
    if (source->keeps_statistics)
        return compile(adapter, source, VK_NULL_HANDLE, request->pipeline);
    struct bytes key = {0};
    adapter_start_cache_key(adapter, "pipeline", &key);
    bytes_append(&key, &source->shape, sizeof source->shape);
    bytes_append(&key, source->words, source->size);
    VkResult result = key.failed ? VK_ERROR_OUT_OF_HOST_MEMORY
                                 : compile_with_cache(adapter, source, &key, request->pipeline);
    bytes_free(&key);
    return result;
}

VkResult pipeline_create(struct adapter *adapter, const struct pipeline_source *source, VkPipeline *pipeline)
{
    VK_TRY(adapter_enter(adapter));
    VkResult result = VULKAN_UNAVAILABLE;
    if (process_enter_compiler(source->is_optional)) {
        result = driver_stack_call(create, &(struct request){adapter, source, pipeline});
        process_leave_compiler();
    }
    adapter_leave();
    return result;
}
