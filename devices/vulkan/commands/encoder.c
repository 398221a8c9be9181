/* A command buffer, the barriers between its ops, and the memory that its commands read. */
#include "devices/vulkan/commands/encoder.h"

#include "devices/vulkan/memory/memory.h"

#include <stdlib.h>

enum { UPLOAD_BLOCK_SIZE = 16 << 10 };

static const VkPipelineStageFlags op_stages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;

struct upload_block {
    struct upload_block *next;
    struct device_memory memory;
    uint64_t size, used;
};

VkResult encoder_create(struct encoder *encoder, struct adapter *adapter, bool is_secondary)
{
    *encoder = (struct encoder){.adapter = adapter, .is_secondary = is_secondary};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = adapter->physical.queue_family};
    VK_TRY(vk.CreateCommandPool(adapter->handle, &pool, NULL, &encoder->pool));
    VkCommandBufferAllocateInfo buffer = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = encoder->pool,
        .level = is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1};
    VkResult result = vk.AllocateCommandBuffers(adapter->handle, &buffer, &encoder->commands);
    if (result)
        vk.DestroyCommandPool(adapter->handle, encoder->pool, NULL);
    return result;
}

static void free_uploads(struct encoder *encoder)
{
    while (encoder->uploads) {
        struct upload_block *block = encoder->uploads;
        encoder->uploads = block->next;
        pool_free(block->memory);
        free(block);
    }
}

void encoder_destroy(struct encoder *encoder)
{
    vk.DestroyCommandPool(encoder->adapter->handle, encoder->pool, NULL);
    free_uploads(encoder);
}

VkResult encoder_reset(struct encoder *encoder)
{
    VkResult result = vk.ResetCommandPool(encoder->adapter->handle, encoder->pool, 0);
    free_uploads(encoder);
    return result;
}

VkResult encoder_begin(struct encoder *encoder)
{
    VkCommandBufferInheritanceInfo inherited = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = encoder->is_secondary
                                                  ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                                  : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
                                     .pInheritanceInfo = encoder->is_secondary ? &inherited : NULL};
    encoder->last_stages = 0;
    encoder->bound = VK_NULL_HANDLE;
    return vk.BeginCommandBuffer(encoder->commands, &info);
}

static VkAccessFlags writes_of(VkPipelineStageFlags stages)
{
    return (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_WRITE_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_WRITE_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_HOST_BIT ? VK_ACCESS_HOST_WRITE_BIT : 0);
}

static VkAccessFlags reads_of(VkPipelineStageFlags stages)
{
    return (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_READ_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_READ_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_HOST_BIT ? VK_ACCESS_HOST_READ_BIT : 0);
}

/* Barriers form a chain, so each names only the stages of its two neighbours. */
static void barrier(struct encoder *encoder, VkPipelineStageFlags before, VkPipelineStageFlags after)
{
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = writes_of(before),
                              .dstAccessMask = reads_of(after) | writes_of(after)};
    vk.CmdPipelineBarrier(encoder->commands, before, after, 0, 1, &memory, 0, NULL, 0, NULL);
}

VkResult encoder_end(struct encoder *encoder)
{
    if (!encoder->is_secondary)
        barrier(encoder, op_stages, op_stages | VK_PIPELINE_STAGE_HOST_BIT);
    return vk.EndCommandBuffer(encoder->commands);
}

void encoder_start_op(struct encoder *encoder, VkPipelineStageFlags stages)
{
    if (encoder->last_stages)
        barrier(encoder, encoder->last_stages, stages);
    encoder->last_stages = stages;
}

void encoder_write_timestamp(struct encoder *encoder, VkQueryPool pool, uint32_t query)
{
    encoder_start_op(encoder, op_stages);
    encoder->last_stages = 0;
    vk.CmdWriteTimestamp(encoder->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
}

void encoder_dispatch(struct encoder *encoder, VkPipeline pipeline, const void *pushed, uint32_t pushed_size,
                      const uint64_t grid[3])
{
    if (encoder->bound != pipeline)
        vk.CmdBindPipeline(encoder->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    encoder->bound = pipeline;
    if (pushed_size)
        vk.CmdPushConstants(encoder->commands, encoder->adapter->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            pushed_size, pushed);
    vk.CmdDispatch(encoder->commands, grid[0], grid[1], grid[2]);
}

void encoder_execute(struct encoder *encoder, const struct encoder *secondary)
{
    encoder_start_op(encoder, op_stages);
    vk.CmdExecuteCommands(encoder->commands, 1, &secondary->commands);
    encoder->bound = VK_NULL_HANDLE;
}

static VkResult add_upload_block(struct encoder *encoder, uint64_t size)
{
    struct upload_block *block = malloc(sizeof *block);
    if (!block)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *block = (struct upload_block){.next = encoder->uploads, .size = size};
    VkResult result = vulkan_allocate_upload(encoder->adapter, size, &block->memory);
    if (result)
        free(block);
    else
        encoder->uploads = block;
    return result;
}

VkResult encoder_allocate_upload(struct encoder *encoder, uint64_t size, struct memory_region *region)
{
    size = round_up(size, MEMORY_ALIGNMENT);
    if (!encoder->uploads || encoder->uploads->size - encoder->uploads->used < size)
        VK_TRY(add_upload_block(encoder, MAX(size, UPLOAD_BLOCK_SIZE)));
    *region = (struct memory_region){.memory = encoder->uploads->memory, .offset = encoder->uploads->used};
    encoder->uploads->used += size;
    return VK_SUCCESS;
}
