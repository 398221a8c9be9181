/* Describes a kernel's code for `weft explain`, with what the driver tells of its own compilation. */
#pragma once

#include "devices/device.h"

/* Implements `explain` of struct device_functions. */
enum device_status vulkan_explain(struct device *device, struct explain_query query,
                                  struct explanation *explanation, struct code_resources *resources,
                                  struct bytes *log);
