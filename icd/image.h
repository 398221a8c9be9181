/* The validation of images that their creation and the query of their requirements share. */
#pragma once

#include "icd/validate.h"
#include "runtime/memory/image.h"

/* Requires valid flags for a query about images, which names no host pointer. */
cl_int validate_image_query_flags(cl_context context, cl_mem_flags flags);

/* Requires a format that images of the type can have. */
cl_int validate_image_format(cl_context context, const cl_image_format *format, cl_mem_object_type type);

/* Returns the largest width, height or depth of a type of image. */
size_t image_size_limit(cl_mem_object_type type);

/* Validates the size and the pitches of a description, whose type and format are valid. `bad_pitch` is the
 * error for a bad pitch. */
cl_int read_image_shape(cl_context context, cl_image_format format, const cl_image_desc *description,
                        cl_int bad_pitch, struct image_shape *shape);
