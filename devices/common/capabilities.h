/* Helps a back end to describe a device: turns its features into the lists that applications and the compiler
 * see. */
#pragma once

#include "devices/device.h"

#include <CL/cl.h>

/* The floating-point configurations of a device whose arithmetic follows IEEE 754 in full. */
enum {
    IEEE_HALF_FP_CONFIG = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA,
    IEEE_DOUBLE_FP_CONFIG = IEEE_HALF_FP_CONFIG | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF,
    IEEE_SINGLE_FP_CONFIG = IEEE_DOUBLE_FP_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};

enum { CAPABILITY_LIST_CAPACITY = 80, MAX_OWN_EXTENSIONS = 8 };

/* The two lists that a compiler_target points to. Each ends with a NULL name. */
struct capability_lists {
    struct capability extensions[CAPABILITY_LIST_CAPACITY], features[CAPABILITY_LIST_CAPACITY];
};

/* `features` is a set of enum device_feature. `own_extensions` are those that only this back end implements;
 * that list is NULL, or ends with a NULL name. */
void capabilities_list(uint32_t features, const struct capability *own_extensions,
                       struct capability_lists *lists);

/* Returns the size of the largest buffer on a GPU that has `installed` bytes, of which Weft may use
 * `allowed`. */
uint64_t capabilities_largest_allocation(uint64_t installed, uint64_t allowed);
