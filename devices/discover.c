/* Asks each back end for its devices. */
#include "devices/cpu/cpu_device.h"
#include "devices/cuda/cuda.h"

size_t devices_discover(struct device *found[MAX_DEVICES])
{
    size_t count = cuda_discover(found, MAX_DEVICES - 1);
    found[count] = cpu_discover();
    return count + 1;
}
