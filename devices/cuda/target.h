/* What the compiler is told of an NVIDIA GPU. It needs no driver, so tests can compile for any GPU. */
#pragma once

#include "devices/device.h"

enum {
    CUDA_FEATURES = FEATURE_FP16 | FEATURE_FP64 | FEATURE_IMAGES | FEATURE_GENERIC_ADDRESS_SPACE |
                    FEATURE_INT64_ATOMICS | FEATURE_FLOAT_ATOMICS | FEATURE_SEQ_CST_ATOMICS |
                    FEATURE_ALL_DEVICES_ATOMICS | FEATURE_SUB_GROUP_FORWARD_PROGRESS | FEATURE_KERNEL_CLOCK |
                    FEATURE_USM | FEATURE_PCI_BUS_INFO | FEATURE_MATRICES | FEATURE_PRIORITIES |
                    FEATURE_IMPORTS,
};

/* Fills in the target for a compute capability, which is 90 for 9.0. Returns false if the GPU is too old. */
bool cuda_target(unsigned capability, struct compiler_target *target);
