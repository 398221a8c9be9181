/* The local size of a launch that leaves it to the device. */
#pragma once

#include "compiler/targets/cpu/cpu.h"
#include "devices/device.h"

/* As `choose_local_size` in struct device_functions. */
enum device_status cpu_choose_local_size(struct device *device, const struct launch_op *launch,
                                         struct bytes *log);

/* The rest is for kernels that cannot observe their groups. */

/* Joins groups along dimension 0, as far as the range divides. */
void cpu_lengthen_groups(const struct device *device, struct launch_header *header);

/* Makes groups that are squares, or rows along another dimension, where the code asks for them and the range
 * is long enough. Returns whether it did. */
bool cpu_follow_advice(const struct device *device, struct launch_header *header,
                       const struct cpu_facts *facts);

enum group_shape { GROUP_SQUARE, GROUP_ROW, GROUP_SHAPE_COUNT };

/* Returns false if no such groups divide the range and keep all threads busy. */
bool cpu_shape_groups(const struct device *device, const struct launch_header *header, enum group_shape shape,
                      uint32_t size[3]);
