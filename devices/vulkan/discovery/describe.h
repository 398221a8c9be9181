/* Fills in a Vulkan device's table of capabilities. */
#pragma once

#include "devices/vulkan/adapter.h"
#include "devices/vulkan/discovery/probe.h"

/* The features that every Vulkan device has. */
enum {
    VULKAN_DEVICE_FEATURES = FEATURE_IMAGES | FEATURE_GENERIC_ADDRESS_SPACE | FEATURE_FLOAT_ATOMICS |
                             FEATURE_SEQ_CST_ATOMICS | FEATURE_ALL_DEVICES_ATOMICS,
};

/* Fills in all that follows from adapter->physical. */
void describe_adapter(struct adapter *adapter);

/* Adds what depends on the device's floating-point arithmetic. */
void describe_arithmetic(struct adapter *adapter, struct arithmetic arithmetic);
