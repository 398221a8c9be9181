/* What the entry points for the platform, devices and contexts share. */
#pragma once

#include "icd/validate.h"

#define OPENCL_MAJOR (COMPILER_OPENCL_VERSION / 100)
#define OPENCL_MINOR (COMPILER_OPENCL_VERSION / 10 % 10)
#define OPENCL_VERSION CL_MAKE_VERSION(OPENCL_MAJOR, OPENCL_MINOR, 0)

struct info;

/* Answers with "<prefix> <major>.<minor> Weft <version>". */
cl_int info_version_text(struct info out, const char *prefix, cl_version version);

/* Lists the available devices of a type. Returns CL_DEVICE_NOT_FOUND if there are none. */
cl_int find_devices_of_type(cl_device_type type, cl_device_id found[MAX_DEVICES], cl_uint *count);

/* Returns the platform, after setting the dispatch table that all objects get. The loader's platform handle
 * must come from here. */
cl_platform_id dispatch_platform(void);
