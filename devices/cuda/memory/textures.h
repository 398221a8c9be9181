/* Texture objects, through which the GPU's texture units filter images that lie in plain memory. */
#pragma once

#include "devices/cuda/gpu.h"

/* Gives a texture to each image argument that can have one, in its descriptor. Whether an image can depends
 * only on its format, size and alignment, so all launches filter it alike. */
enum device_status textures_bind(struct gpu *gpu, const struct launch_op *launch, struct bytes *log);

/* Destroys the textures that lie in a block of memory, before the driver frees that. */
void textures_destroy_in(struct gpu *gpu, uint64_t address, uint64_t size);
