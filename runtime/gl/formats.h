/* The OpenGL formats that can be shared, and their OpenCL equivalents. */
#pragma once

#include "runtime/core/object.h"

struct gl_format {
    uint32_t internal_format;
    cl_image_format image_format;
    uint32_t layout,
        type; /* The `format` and `type` with which OpenGL transfers the image's bytes unchanged. */
};

/* Returns false if the format cannot be shared. */
bool gl_format_find(uint32_t internal_format, struct gl_format *format);
