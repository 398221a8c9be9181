/* The copy of Weft that this command belongs to. It is called as an ICD loader would call it, so the command
 * works where no loader is installed. */
#pragma once

#include "CL/cl_weft.h"

#include <CL/cl_icd.h>

struct driver {
    const cl_icd_dispatch *cl;
    cl_platform_id platform;
};

/* Every function here ends the command if it fails. */

/* The absolute path of libweft.so. */
const char *driver_path(void);
struct driver driver_load(void);
const char *driver_platform_text(struct driver driver, cl_platform_info name);
const char *driver_device_text(struct driver driver, cl_device_id device, cl_device_info name);

/* Queries a device for a cl_uint or a cl_ulong. */
cl_ulong driver_device_number(struct driver driver, cl_device_id device, cl_device_info name);
