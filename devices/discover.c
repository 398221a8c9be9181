/* Asks each back end for its devices. */
#include "devices/common/capabilities.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cuda/cuda.h"

const struct capability devices_common_extensions[] = {COMMON_EXTENSIONS, {NULL, 0}};

size_t devices_discover(struct device *found[MAX_DEVICES], bool wants_gpus, struct bytes *unavailable_reasons)
{
    size_t count = wants_gpus ? cuda_discover(found, MAX_DEVICES - 1, unavailable_reasons) : 0;
    found[count] = cpu_discover();
    return count + 1;
}
