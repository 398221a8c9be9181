/* The Vulkan loader, which is opened at run time, and the functions that Weft takes from it. */
#pragma once

#include "devices/device.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* These two extensions are newer than the oldest headers that Weft builds with. */
#ifndef VK_KHR_shader_maximal_reconvergence
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR \
    ((VkStructureType)1000434000)
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 shaderMaximalReconvergence;
} VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR;
#endif

#ifndef VK_KHR_shader_fma
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FMA_FEATURES_KHR ((VkStructureType)1000579000)
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 shaderFmaFloat16, shaderFmaFloat32, shaderFmaFloat64;
} VkPhysicalDeviceShaderFmaFeaturesKHR;
#endif

#define VULKAN_CORE_FUNCTIONS(X)              \
    X(AllocateCommandBuffers)                 \
    X(AllocateMemory)                         \
    X(BeginCommandBuffer)                     \
    X(BindBufferMemory)                       \
    X(CmdBindPipeline)                        \
    X(CmdCopyBuffer)                          \
    X(CmdDispatch)                            \
    X(CmdExecuteCommands)                     \
    X(CmdFillBuffer)                          \
    X(CmdPipelineBarrier)                     \
    X(CmdPushConstants)                       \
    X(CmdWriteTimestamp)                      \
    X(CreateBuffer)                           \
    X(CreateCommandPool)                      \
    X(CreateComputePipelines)                 \
    X(CreateDevice)                           \
    X(CreatePipelineCache)                    \
    X(CreatePipelineLayout)                   \
    X(CreateQueryPool)                        \
    X(CreateSemaphore)                        \
    X(CreateShaderModule)                     \
    X(DestroyBuffer)                          \
    X(DestroyCommandPool)                     \
    X(DestroyDevice)                          \
    X(DestroyPipeline)                        \
    X(DestroyPipelineCache)                   \
    X(DestroyQueryPool)                       \
    X(DestroyShaderModule)                    \
    X(EndCommandBuffer)                       \
    X(EnumerateDeviceExtensionProperties)     \
    X(EnumeratePhysicalDevices)               \
    X(FreeMemory)                             \
    X(GetBufferDeviceAddress)                 \
    X(GetBufferMemoryRequirements)            \
    X(GetDeviceQueue)                         \
    X(GetPhysicalDeviceFeatures2)             \
    X(GetPhysicalDeviceMemoryProperties)      \
    X(GetPhysicalDeviceProperties)            \
    X(GetPhysicalDeviceProperties2)           \
    X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPipelineCacheData)                   \
    X(GetQueryPoolResults)                    \
    X(GetSemaphoreCounterValue)               \
    X(MapMemory)                              \
    X(QueueSubmit)                            \
    X(QueueWaitIdle)                          \
    X(ResetCommandPool)                       \
    X(ResetQueryPool)                         \
    X(WaitSemaphores)

/* These may be called only for a device that has pipelineExecutableInfo. */
#define VULKAN_EXTENSION_FUNCTIONS(X)                  \
    X(GetPipelineExecutableInternalRepresentationsKHR) \
    X(GetPipelineExecutablePropertiesKHR)              \
    X(GetPipelineExecutableStatisticsKHR)

/* The loader dispatches each of these to the right driver, so one table serves all devices. */
struct vulkan_functions {
#define DECLARE(name) PFN_vk##name name;
    VULKAN_CORE_FUNCTIONS(DECLARE)
    VULKAN_EXTENSION_FUNCTIONS(DECLARE)
#undef DECLARE
};

extern struct vulkan_functions vk;

/* Opens the loader, fills in `vk` and returns an instance that lasts as long as the process. On failure it
 * returns NULL, and appends the reason. */
VkInstance loader_open(struct bytes *unavailable_reasons);

/* The result of a call that was not made, because the process is exiting or is a forked child. */
#define VULKAN_UNAVAILABLE VK_ERROR_NOT_PERMITTED_KHR

const char *loader_error_text(VkResult result);

/* Translates a result for the runtime. */
enum device_status loader_status(VkResult result);

/* Returns from the calling function unless the result is VK_SUCCESS. */
#define VK_TRY(call)                     \
    do {                                 \
        VkResult vk_try_result = (call); \
        if (vk_try_result != VK_SUCCESS) \
            return vk_try_result;        \
    } while (0)
