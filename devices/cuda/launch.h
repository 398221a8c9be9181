/* Kernel launches: their variants, and the shapes of their blocks and grids. */
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/variants/variants.h"

/* These implement the functions of the same names in struct device_functions. */
enum device_status cuda_create_program(struct device *device, struct module *module,
                                       struct device_program **program);
enum device_status cuda_kernel_limit(struct device *device, struct device_program *program,
                                     const struct kernel_description *kernel, enum kernel_limit limit,
                                     uint64_t *value, struct bytes *log);
enum device_status cuda_prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log);

/* Picks the variant for one run. */
struct variant_run launch_begin(const struct launch_op *launch);

/* Whether the launch is sure to end within some microseconds. */
bool launch_is_brief(const struct launch_op *launch, const struct variant *variant);

cu_result launch_issue(struct gpu *gpu, cu_stream stream, struct launch_op *launch,
                       const struct variant *variant);

/* Describes the launch as a graph node, which points into `launch`. Fails unless the launch is one grid. */
bool launch_describe(struct gpu *gpu, struct launch_op *launch, const struct variant *variant,
                     struct cu_launch *description);
