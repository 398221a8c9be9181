/* Finds out what Vulkan leaves open about a device's floating-point arithmetic. */
#pragma once

#include "devices/vulkan/adapter.h"

struct type_behaviour {
    bool fuses; /* Fma rounds once. */
    bool keeps_denormals;
};

struct arithmetic {
    struct type_behaviour floats, doubles;
};

/* Takes the answer from the device's features or from the disk cache if it can. Otherwise it opens the device
 * and runs a shader. No other thread may use the device meanwhile. */
VkResult probe_arithmetic(struct adapter *adapter, struct arithmetic *arithmetic);
