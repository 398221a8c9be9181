/* Opens the Vulkan loader, creates the instance, and describes Vulkan's errors. */
#include "devices/vulkan/loader.h"

#include "base/log.h"
#include "base/os.h"

struct vulkan_functions vk;

const char *loader_error_text(VkResult result)
{
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:    return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:  return "out of device memory";
    case VK_ERROR_TOO_MANY_OBJECTS:      return "too many allocations";
    case VK_ERROR_MEMORY_MAP_FAILED:     return "memory cannot be mapped";
    case VK_ERROR_INITIALIZATION_FAILED: return "initialisation failed";
    case VK_ERROR_DEVICE_LOST:           return "the device is lost, and takes no more work from this process";
    case VK_ERROR_INCOMPATIBLE_DRIVER:   return "no driver is installed";
    case VK_ERROR_LAYER_NOT_PRESENT:     return "a layer is missing";
    case VULKAN_UNAVAILABLE:             return "the device cannot be used after a fork or during an exit";
    default:                             return "unknown error";
    }
}

enum device_status loader_status(VkResult result)
{
    switch (result) {
    case VK_SUCCESS:                    return DEVICE_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:   return DEVICE_NO_HOST_MEMORY;
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
    case VK_ERROR_MEMORY_MAP_FAILED:    return DEVICE_NO_MEMORY;
    case VK_ERROR_DEVICE_LOST:
    case VULKAN_UNAVAILABLE:            return DEVICE_FAULT;
    default:                            return DEVICE_NO_RESOURCES;
    }
}

/* Returns whether the loader has all the core functions. */
static bool find_functions(PFN_vkGetInstanceProcAddr find, VkInstance instance)
{
    bool has_all = true;
#define FIND(name) vk.name = (PFN_vk##name)find(instance, "vk" #name);
#define REQUIRE(name) FIND(name) has_all &= vk.name != NULL;
    VULKAN_CORE_FUNCTIONS(REQUIRE)
    VULKAN_EXTENSION_FUNCTIONS(FIND)
#undef REQUIRE
#undef FIND
    return has_all;
}

static VkResult create_instance(PFN_vkGetInstanceProcAddr find, VkInstance *instance)
{
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Weft",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    return ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, instance);
}

VkInstance loader_open(struct bytes *unavailable_reasons)
{
    void *library = os_library_open("libvulkan.so.1", LIBRARY_BIND_LAZILY);
    void *entry = library ? os_library_symbol(library, "vkGetInstanceProcAddr") : NULL;
    if (!entry) {
        log_and_keep(
            unavailable_reasons, LOG_INFO,
            "no Vulkan device: the loader is not installed (%s); its package is libvulkan1 on Debian "
            "and Ubuntu, and vulkan-loader elsewhere",
            os_library_error());
        return NULL;
    }
    VkInstance instance = NULL;
    VkResult result = create_instance((PFN_vkGetInstanceProcAddr)entry, &instance);
    if (result) {
        log_and_keep(unavailable_reasons, LOG_INFO, "no Vulkan device: %s; check `vulkaninfo --summary`",
                     loader_error_text(result));
        return NULL;
    }
    if (find_functions((PFN_vkGetInstanceProcAddr)entry, instance))
        return instance;
    log_and_keep(unavailable_reasons, LOG_ERROR, "no Vulkan device: the loader is older than Vulkan 1.2");
    return NULL;
}
