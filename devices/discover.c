/* Asks the back ends of this build for their devices, and for what those have in common. */
#include "base/assert.h"
#include "devices/common/capabilities.h"

#include <CL/cl.h>
#include <pthread.h>

static bool has_features(const struct device *device, uint32_t features)
{
    return (device->capabilities.features & features) == features;
}

/* Checks the rules that device.h states for a device's two tables. */
static void assert_consistent(const struct backend *backend, const struct device *device)
{
    const struct device_capabilities *has = &device->capabilities;
    const struct device_functions *functions = device->functions;

    WEFT_ASSERT(has->type == backend->type && has_features(device, backend->features));
    WEFT_ASSERT(!has_features(device, FEATURE_USM) || has->svm);
    WEFT_ASSERT(!has_features(device, FEATURE_NATIVE_KERNELS) || has->uses_host_memory);
    WEFT_ASSERT(!(has->features & (FEATURE_PIPES | FEATURE_DEVICE_ENQUEUE)) ||
                has_features(device, FEATURE_GENERIC_ADDRESS_SPACE));
    WEFT_ASSERT(!has_features(device, FEATURE_MATRICES) || has_features(device, FEATURE_FP16));
    WEFT_ASSERT(has->printf_buffer_size && has->single_fp_config);
    WEFT_ASSERT(functions->allocate && functions->free && functions->submit && functions->flush &&
                functions->wait_and_run);
    WEFT_ASSERT(functions->create_program && functions->destroy_program && functions->kernel_limit &&
                functions->choose_local_size && functions->prepare_launch && functions->explain);
    WEFT_ASSERT(!has_features(device, FEATURE_IMPORTS) ||
                (functions->import_memory && functions->import_semaphore));
    WEFT_ASSERT(!has->has_streams ||
                (functions->create_stream && functions->destroy_stream && functions->order_streams));
}

size_t devices_discover(struct device *found[MAX_DEVICES], struct bytes *unavailable_reasons)
{
    /* The first device is the platform's default, so GPUs come first. */
    static const struct {
        cl_device_type type;
        const char *name;
        uint32_t selection;
        size_t most_devices; /* with those of the earlier types, which must leave room for the CPU */
    } order[] = {{CL_DEVICE_TYPE_GPU, "GPU", SELECT_GPU, MAX_DEVICES - 1},
                 {CL_DEVICE_TYPE_ACCELERATOR, "accelerator", 0, MAX_DEVICES - 1},
                 {CL_DEVICE_TYPE_CPU, "CPU", SELECT_CPU, MAX_DEVICES}};

    uint32_t selected = settings()->devices;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        bool has_skipped = false, has_asked = false;
        for (const struct backend *const *backend = backends; *backend; backend++) {
            if ((*backend)->type != order[i].type)
                continue;
            if (selected && !(selected & (order[i].selection | (*backend)->selection))) {
                has_skipped = true;
                continue;
            }
            has_asked = true;
            size_t first = count;
            if (count < order[i].most_devices)
                count +=
                    (*backend)->discover(found + count, order[i].most_devices - count, unavailable_reasons);
            for (size_t added = first; added < count; added++)
                assert_consistent(*backend, found[added]);
        }
        if (has_skipped)
            bytes_print(unavailable_reasons, "any %s%s is left out: WEFT_DEVICES hides it\n",
                        has_asked ? "other " : "", order[i].name);
    }
    return count;
}

static struct capability_lists common_lists;

static void list_common_capabilities(void)
{
    uint32_t features = UINT32_MAX;
    for (const struct backend *const *backend = backends; *backend; backend++)
        features &= (*backend)->features;
    capabilities_list(features, NULL, &common_lists);
}

const struct capability *devices_common_extensions(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_common_capabilities);
    return common_lists.extensions;
}
