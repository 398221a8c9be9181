/* Copies and fills of memory that the GPU can reach. */
#pragma once

#include "devices/cuda/gpu.h"

/* Whether this is a copy or fill that touches ordinary host memory, which the GPU cannot reach. */
bool copy_reaches_pageable(const struct work *work);

cu_result copy_issue(const struct gpu *gpu, cu_stream stream, const struct work_copy *copy);
cu_result fill_issue(struct gpu *gpu, cu_stream stream, const struct work_fill *fill);
