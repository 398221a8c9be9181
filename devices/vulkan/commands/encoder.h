/* Writes ops into a Vulkan command buffer, so that each runs after the one before it. */
#pragma once

#include "devices/vulkan/adapter.h"

struct encoder {
    struct adapter *adapter;
    VkCommandPool pool;
    VkCommandBuffer commands;
    bool is_secondary;

    VkPipelineStageFlags last_stages; /* Those of the last op, or 0 if a barrier has followed it. */
    VkPipeline bound;
    struct upload_block *uploads; /* The newest is first. */
};

/* A primary encoder's commands are submitted once. Those of a secondary one are run by encoder_execute, any
 * number of times. */
VkResult encoder_create(struct encoder *encoder, struct adapter *adapter, bool is_secondary);
void encoder_destroy(struct encoder *encoder);

/* After encoder_end, the host and all later commands of the queue see what the ops have written. */
VkResult encoder_begin(struct encoder *encoder);
VkResult encoder_end(struct encoder *encoder);

/* Drops the commands, which the device has finished with, and frees their uploads. */
VkResult encoder_reset(struct encoder *encoder);

/* Starts an op that runs in these stages, with a barrier after the last op. */
void encoder_start_op(struct encoder *encoder, VkPipelineStageFlags stages);

/* Writes a timestamp once all earlier ops have ended. */
void encoder_write_timestamp(struct encoder *encoder, VkQueryPool pool, uint32_t query);

void encoder_dispatch(struct encoder *encoder, VkPipeline pipeline, const void *pushed, uint32_t pushed_size,
                      const uint64_t grid[3]);

/* Runs the commands of a secondary encoder as one op. */
void encoder_execute(struct encoder *encoder, const struct encoder *secondary);

/* Gives memory that the host fills before the commands are submitted, and that lives as long as they do. It
 * is aligned to MEMORY_ALIGNMENT, and slow to read. */
VkResult encoder_allocate_upload(struct encoder *encoder, uint64_t size, struct memory_region *region);
