/* Copies, fills and migrations of memory that the GPU can reach. */
#pragma once

#include "devices/cuda/gpu.h"

/* Whether this is a copy or fill that touches ordinary host memory, which the GPU cannot reach. */
bool copy_reaches_pageable(const struct device_op *op);

/* These issue the work to the stream, and do not wait for it. */
cu_result copy_issue(const struct gpu *gpu, cu_stream stream, const struct copy_op *copy);
cu_result fill_issue(struct gpu *gpu, cu_stream stream, const struct fill_op *fill);
cu_result migrate_issue(const struct gpu *gpu, cu_stream stream, const struct migrate_op *migrate);
