/* Says which image formats are valid and which Weft supports, and converts colours to texels on the host. */
#pragma once

#include "runtime/core/object.h"

enum { MAX_TEXEL_SIZE = 16 };

/* Whether the specification allows this order with this type. */
bool image_format_is_valid(cl_image_format format);

/* Every supported format can be read and written by kernels. */
bool image_format_is_supported(cl_image_format format, cl_mem_object_type type);

/* Writes up to `capacity` supported formats, and returns how many there are. */
cl_uint image_format_list(cl_mem_object_type type, cl_image_format *formats, cl_uint capacity);

/* Whether an image of one format may be made from an image of the other. */
bool image_format_can_view(cl_image_format first, cl_image_format second);

/* The functions below take a supported format. */

/* Encodes a format as struct image_descriptor holds it. */
static inline uint32_t image_format_code(cl_image_format format)
{
    return format.image_channel_order << 16 | format.image_channel_data_type;
}

size_t image_format_size(cl_image_format format);

/* Converts a fill colour to a texel, exactly as a kernel's write would. */
void image_format_pack(cl_image_format format, const void *color, uint8_t texel[MAX_TEXEL_SIZE]);
