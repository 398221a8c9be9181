/* Chooses the size and shape of work-groups on the CPU. */
#pragma once

#include "compiler/targets/cpu/cpu.h"
#include "devices/device.h"

/* Implements `choose_local_size` of struct device_functions. */
enum device_status cpu_choose_local_size(struct device *device, const struct launch_op *launch,
                                         struct bytes *log);

/* Returns how far the compiler may merge the launch's groups into vectors. The range must have been cut. */
struct cpu_specialization cpu_allow_merging(const struct device *device, const struct launch_op *launch);

/* The functions below override the local size, so they are only for kernels that cannot observe their
 * groups. */

/* Merges groups along dimension 0, as far as the range divides. */
void cpu_lengthen_groups(const struct device *device, struct launch_header *header);

/* Makes the groups squares, or rows along another dimension, if the compiler found that better for the
 * kernel's accesses and the range is large enough. Returns whether it did. */
bool cpu_apply_preferred_shape(const struct device *device, struct launch_header *header,
                               const struct cpu_facts *facts);

enum group_shape { GROUP_SQUARE, GROUP_ROW, GROUP_SHAPE_COUNT };

/* Computes a local size of the given shape. Returns false if no such groups divide the range and keep all
 * threads busy. */
bool cpu_shape_groups(const struct device *device, const struct launch_header *header, enum group_shape shape,
                      uint32_t size[3]);
