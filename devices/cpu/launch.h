/* Kernel launches on the CPU: their variants, and their work-groups as a task for the thread pool. */
#pragma once

#include "devices/cpu/threads/task.h"

/* These implement the functions of the same names in struct device_functions. */
enum device_status cpu_create_program(struct device *device, struct module *module,
                                      struct device_program **program);
enum device_status cpu_kernel_limit(struct device *device, struct device_program *program,
                                    const struct kernel_description *kernel, enum kernel_limit limit,
                                    uint64_t *value, struct bytes *log);
enum device_status cpu_prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log);
enum device_status cpu_explain(struct device *device, struct explain_query query,
                               struct explanation *explanation, struct code_resources *resources,
                               struct bytes *log);

/* Fills in the task of a prepared OP_LAUNCH. */
void cpu_launch_plan(struct device_op *op);
