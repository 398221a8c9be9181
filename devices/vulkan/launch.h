/* Kernel launches: their variants, their pipelines and their dispatches. */
#pragma once

#include "devices/variants/variants.h"
#include "devices/vulkan/commands/encoder.h"

/* These implement the functions of the same names in struct device_functions. */
enum device_status vulkan_create_program(struct device *device, struct module *module,
                                         struct device_program **program);
enum device_status vulkan_kernel_limit(struct device *device, struct device_program *program,
                                       const struct kernel_description *kernel, enum kernel_limit limit,
                                       uint64_t *value, struct bytes *log);
enum device_status vulkan_prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log);

/* These pick a variant that has the launch's pipelines: for one run, and for a recording. */
struct variant_run vulkan_begin_run(struct adapter *adapter, struct launch_op *launch);
const struct variant *vulkan_best_variant(struct adapter *adapter, struct launch_op *launch);

VkResult vulkan_encode_launch(struct encoder *encoder, struct launch_op *launch,
                              const struct variant *variant);
