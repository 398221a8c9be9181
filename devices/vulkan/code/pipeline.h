/* Has the driver compile SPIR-V into a compute pipeline. */
#pragma once

#include "devices/vulkan/adapter.h"

/* The values of a kernel's specialization constants, in the order of enum vulkan_constant_id. */
struct pipeline_shape {
    uint32_t local_size[3];
    uint32_t dynamic_local_size;
};

struct pipeline_source {
    const void *words;
    size_t size; /* in bytes */
    const char *entry;
    struct pipeline_shape shape;
    bool needs_sub_group_size;
    bool is_optional;      /* Nothing waits for it, so an exit does not either. */
    bool keeps_statistics; /* The device has pipelineExecutableInfo, and the pipeline will be described. */
};

/* Takes the driver's compiled code from the disk cache where it can. It enters the adapter by itself. */
VkResult pipeline_create(struct adapter *adapter, const struct pipeline_source *source, VkPipeline *pipeline);
