/* The local size of a launch that leaves it to the device. */
#pragma once

#include "devices/device.h"

/* As `choose_local_size` in struct device_operations. */
enum device_status cpu_choose_local_size(struct device *device, const struct work_launch *launch,
                                         struct bytes *log);
