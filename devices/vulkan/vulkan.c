/* The back end for GPUs with a Vulkan driver: chooses the devices to list, and has their table of functions.
 */
#include "base/log.h"
#include "base/settings.h"
#include "devices/common/grid.h"
#include "devices/vulkan/code/explain.h"
#include "devices/vulkan/commands/recording.h"
#include "devices/vulkan/discovery/describe.h"
#include "devices/vulkan/discovery/hardware.h"
#include "devices/vulkan/driver_stack.h"
#include "devices/vulkan/launch.h"
#include "devices/vulkan/memory/memory.h"
#include "devices/vulkan/stream/progress.h"
#include "devices/vulkan/stream/stream.h"

#include <stdlib.h>

static bool is_unusable_after_fork(struct device *device)
{
    (void)device;
    return process_is_forked();
}

static const struct device_functions functions = {
    .allocate = vulkan_allocate,
    .free = vulkan_free,
    .create_stream = vulkan_create_stream,
    .destroy_stream = vulkan_destroy_stream,
    .order_streams = vulkan_order_streams,
    .submit = vulkan_submit,
    .flush = vulkan_flush,
    .wait_and_run = vulkan_wait_and_run,
    .create_program = vulkan_create_program,
    .destroy_program = variants_destroy,
    .preload_kernel = variants_preload,
    .kernel_limit = vulkan_kernel_limit,
    .choose_local_size = grid_choose_local_size,
    .prepare_launch = vulkan_prepare_launch,
    .end_deferral = process_end_deferral,
    .explain = vulkan_explain,
    .record = vulkan_record,
    .destroy_recording = vulkan_destroy_recording,
    .is_unusable_after_fork = is_unusable_after_fork,
};

static bool lists_all(void)
{
    return settings()->devices & SELECT_VULKAN;
}

/* Returns why a device is not listed by default, or NULL if it is. */
static const char *reason_to_hide(const struct physical_properties *properties)
{
    if (properties->core.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        return "it runs on the CPU";
    if (properties->v12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY)
        return "Weft uses NVIDIA's driver through CUDA";
    return NULL;
}

static bool is_wanted(VkPhysicalDevice handle, struct physical_device *physical,
                      struct bytes *unavailable_reasons)
{
    const char *missing = physical_query(handle, physical), *hidden = reason_to_hide(&physical->properties);
    const char *name = physical->properties.core.properties.deviceName;
    if (missing)
        log_and_keep(unavailable_reasons, LOG_INFO, "%s is left out: its Vulkan driver lacks %s", name,
                     missing);
    else if (hidden && !lists_all())
        log_and_keep(unavailable_reasons, LOG_INFO,
                     "the Vulkan device %s is left out: %s; WEFT_DEVICES=vulkan lists it", name, hidden);
    return !missing && (!hidden || lists_all());
}

static bool set_up(struct adapter *adapter, struct bytes *unavailable_reasons)
{
    struct arithmetic arithmetic;
    adapter->device.functions = &functions;
    describe_adapter(adapter);
    adapter_init(adapter);
    vulkan_progress_init(adapter);
    VkResult result = probe_arithmetic(adapter, &arithmetic);
    if (result)
        log_and_keep(unavailable_reasons, LOG_ERROR, "%s is left out: its Vulkan driver says: %s",
                     adapter->device.capabilities.name, loader_error_text(result));
    else
        describe_arithmetic(adapter, arithmetic);
    return !result;
}

/* The first device is the platform's default, so this moves the discrete GPUs to the front and the software
 * devices to the end. Devices of one kind keep their order. */
static void sort_by_kind(VkPhysicalDevice *handles, uint32_t count)
{
    int ranks[MAX_DEVICES];
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        VkPhysicalDevice handle = handles[i];
        vk.GetPhysicalDeviceProperties(handle, &properties);
        int rank = (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) -
                   (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
        uint32_t place = i;
        for (; place && ranks[place - 1] > rank; place--) {
            handles[place] = handles[place - 1];
            ranks[place] = ranks[place - 1];
        }
        handles[place] = handle;
        ranks[place] = rank;
    }
}

static uint32_t list_physical_devices(VkPhysicalDevice handles[MAX_DEVICES],
                                      struct bytes *unavailable_reasons)
{
    VkInstance instance = loader_open(unavailable_reasons);
    if (!instance)
        return 0;
    uint32_t count = MAX_DEVICES;
    if (vk.EnumeratePhysicalDevices(instance, &count, handles) < 0 || !count) {
        log_and_keep(unavailable_reasons, LOG_INFO,
                     "no Vulkan device: no installed driver finds one; check `vulkaninfo --summary`");
        return 0;
    }
    process_guard();
    sort_by_kind(handles, count);
    return count;
}

struct search {
    struct device **found;
    size_t count, capacity;
    struct bytes *unavailable_reasons;
};

static VkResult find_devices(void *argument)
{
    struct search *search = argument;
    VkPhysicalDevice handles[MAX_DEVICES];
    uint32_t present = list_physical_devices(handles, search->unavailable_reasons);
    for (uint32_t i = 0; i < present && search->count < search->capacity; i++) {
        struct adapter *adapter = calloc(1, sizeof *adapter);
        if (!adapter || !is_wanted(handles[i], &adapter->physical, search->unavailable_reasons)) {
            free(adapter);
            continue;
        }
        /* An adapter that fails from here on is not freed, because it may own a logical device. */
        if (set_up(adapter, search->unavailable_reasons))
            search->found[search->count++] = &adapter->device;
    }
    return VK_SUCCESS;
}

static size_t discover(struct device **found, size_t capacity, struct bytes *unavailable_reasons)
{
    struct search search = {found, 0, capacity, unavailable_reasons};
    VkResult result =
        lists_all() || hardware_may_have_gpu() ? driver_stack_call(find_devices, &search) : VK_SUCCESS;
    if (result)
        log_and_keep(unavailable_reasons, LOG_ERROR, "no Vulkan device: %s", loader_error_text(result));
    return search.count;
}

const struct backend vulkan_backend = {CL_DEVICE_TYPE_GPU, VULKAN_DEVICE_FEATURES, discover, SELECT_VULKAN};
