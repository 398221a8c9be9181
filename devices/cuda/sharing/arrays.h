/* Copies between a 2D array, whose layout only the GPU knows, and rows in the GPU's memory. */
#pragma once

#include "devices/cuda/gpu.h"

/* Waits for the stream. The array must allow access as a surface. */
cu_result array_copy(struct gpu *gpu, cu_stream stream, void *array, struct gl_rows rows, bool is_to_array);
