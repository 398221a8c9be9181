/* Kernels on the CPU: their variants, and their groups as units for the pool. */
#pragma once

#include "devices/cpu/chore.h"

/* As in struct device_operations. */
enum device_status cpu_create_program(struct device *device, struct module *module,
                                      struct device_program **program);
enum device_status cpu_kernel_limits(struct device *device, struct device_program *program,
                                     const struct kernel_description *kernel, struct kernel_limits *limits,
                                     struct bytes *log);
enum device_status cpu_prepare_launch(struct device *device, struct work_launch *launch, struct bytes *log);

/* Fills in the chore of a prepared WORK_LAUNCH. */
void cpu_launch_plan(struct work *work);
