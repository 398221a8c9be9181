/* What Vulkan says of a physical device, and what Weft chooses from that. */
#pragma once

#include "compiler/targets/vulkan/launch.h"
#include "devices/vulkan/loader.h"

/* What memory is used for. Each use has a memory type and a pool of its own. */
enum memory_use {
    USE_DEVICE, /* MEMORY_DEVICE */
    USE_HOST,   /* MEMORY_HOST */
    USE_UPLOAD, /* a few bytes that the host writes and the device reads, such as arguments */
    USE_COUNT,
};

/* The features that Weft may use. Those of an extension that the device lacks are all false. */
struct physical_features {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics;
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR local_layout;
    VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence;
    VkPhysicalDeviceShaderClockFeaturesKHR clock;
    VkPhysicalDeviceShaderIntegerDotProductFeaturesKHR dot_product;
    VkPhysicalDeviceShaderFmaFeaturesKHR fma;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT size_control;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics;
};

/* A structure whose extension the device lacks has zeros, even in its sType. */
struct physical_properties {
    VkPhysicalDeviceProperties2 core;
    VkPhysicalDeviceVulkan11Properties v11;
    VkPhysicalDeviceVulkan12Properties v12;
    VkPhysicalDeviceSubgroupSizeControlPropertiesEXT size_control;
    VkPhysicalDeviceMaintenance4PropertiesKHR maintenance4;
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci;
    VkPhysicalDeviceShaderCorePropertiesAMD amd_cores;
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia_cores;
    VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM arm_cores;
};

enum { MAX_ENABLED_EXTENSIONS = 16 };

/* The structures in it are chained by pointers, so it must not move. */
struct physical_device {
    VkPhysicalDevice handle;
    struct physical_properties properties;
    struct physical_features features;              /* The chain to enable. */
    const char *extensions[MAX_ENABLED_EXTENSIONS]; /* Those to enable. */
    uint32_t extension_count;

    uint32_t queue_family;
    VkQueueFamilyProperties queues;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t memory_types[USE_COUNT];
    bool is_integrated; /* USE_DEVICE has the memory type of USE_HOST. */

    struct vulkan_processor processor;
    bool requires_sub_group_size; /* A pipeline has to ask for processor.sub_group_size. */
};

/* Fills in a zeroed structure. Returns NULL, or the name of something that Weft needs and the device lacks.
 */
const char *physical_query(VkPhysicalDevice handle, struct physical_device *physical);

static inline const VkPhysicalDeviceLimits *physical_limits(const struct physical_device *physical)
{
    return &physical->properties.core.properties.limits;
}
