/* Makes a texture when a kernel first reads an image, and keeps it as long as the driver's block of memory. A
 * block that is reused for a like image therefore needs no new one. */
#include "devices/cuda/memory/textures.h"

#include "compiler/abi/texel.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A node of gpu->textures. */
struct texture {
    struct cu_resource resource;
    uint64_t handle;
};

struct address_range {
    uint64_t first, end;
};

static int compare_textures(const void *first, const void *second)
{
    const struct cu_resource *a = &((const struct texture *)first)->resource,
                             *b = &((const struct texture *)second)->resource;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return memcmp(a, b, sizeof *a);
}

static int compare_range(const void *key, const void *node)
{
    const struct address_range *range = key;
    uint64_t address = ((const struct texture *)node)->resource.address;
    return range->end <= address ? -1 : range->first > address;
}

/* Returns the driver's name for the type of a format's channels, or 0 if the format gets no texture. Texels
 * of 16 bytes are filtered faster by the kernel's own code. */
static unsigned channel_type(struct format format)
{
    if (format_is_srgb(format) || texel_size(format) > 8)
        return 0;
    switch (format.type) {
    case CL_UNORM_INT8:  return CU_CHANNEL_UNSIGNED_8;
    case CL_UNORM_INT16: return CU_CHANNEL_UNSIGNED_16;
    case CL_SNORM_INT8:  return CU_CHANNEL_SIGNED_8;
    case CL_SNORM_INT16: return CU_CHANNEL_SIGNED_16;
    case CL_HALF_FLOAT:  return CU_CHANNEL_HALF;
    case CL_FLOAT:       return CU_CHANNEL_FLOAT;
    default:             return 0;
    }
}

static bool can_have_texture(const struct gpu *gpu, const struct argument_description *argument,
                             const struct image_descriptor *image)
{
    return argument->image_type == CL_MEM_OBJECT_IMAGE2D &&
           argument->access == CL_KERNEL_ARG_ACCESS_READ_ONLY && channel_type(format_decode(image->format)) &&
           !(image->format & (FORMAT_IS_LARGE | FORMAT_LEVEL_BITS)) &&
           image->pixels % gpu->texture_limits.alignment == 0 &&
           image->row_pitch % gpu->texture_limits.pitch_alignment == 0 &&
           image->row_pitch <= gpu->texture_limits.pitch && image->width <= gpu->texture_limits.width &&
           image->height <= gpu->texture_limits.height;
}

/* The caller holds gpu->texture_lock. */
static cu_result add_texture(struct gpu *gpu, struct texture *wanted)
{
    static const struct cu_sampling sampling = {.address_modes = {CU_CLAMP_TO_EDGE, CU_CLAMP_TO_EDGE},
                                                .filter = CU_FILTER_LINEAR};
    CU_TRY(cu.texture_create(&wanted->handle, &wanted->resource, &sampling, NULL));
    struct texture *kept = malloc(sizeof *kept);
    if (kept && tsearch(memcpy(kept, wanted, sizeof *kept), &gpu->textures, compare_textures))
        return CU_SUCCESS;
    free(kept);
    cu.texture_destroy(wanted->handle);
    return CU_NO_HOST_MEMORY;
}

static cu_result bind(struct gpu *gpu, struct image_descriptor *image)
{
    struct format format = format_decode(image->format);
    struct texture wanted = {.resource = {.type = CU_RESOURCE_PITCHED,
                                          .address = image->pixels,
                                          .channel_type = channel_type(format),
                                          .channels = format_channel_count(format),
                                          .width = image->width,
                                          .height = image->height,
                                          .pitch = image->row_pitch}};
    CU_TRY(gpu_enter(gpu));
    mutex_lock(&gpu->texture_lock);
    const struct texture *const *found =
        (const struct texture *const *)tfind(&wanted, &gpu->textures, compare_textures);
    cu_result result = found ? CU_SUCCESS : add_texture(gpu, &wanted);
    image->slice_pitch = found ? (*found)->handle : wanted.handle;
    mutex_unlock(&gpu->texture_lock);
    gpu_leave();
    image->format |= FORMAT_HAS_TEXTURE;
    return result;
}

enum device_status textures_bind(struct gpu *gpu, const struct launch_op *launch, struct bytes *log)
{
    for (uint32_t i = 0; i < launch->kernel->argument_count; i++) {
        const struct argument_description *argument = &launch->kernel->arguments[i];
        struct image_descriptor *image = (void *)((char *)launch->block + argument->offset);
        cu_result result = argument->kind == ARGUMENT_IMAGE && can_have_texture(gpu, argument, image)
                               ? bind(gpu, image)
                               : CU_SUCCESS;
        if (result) {
            bytes_print(log, "the NVIDIA driver cannot make a texture of argument %u: %s", i,
                        driver_error_text(result));
            return gpu_status(result);
        }
    }
    return DEVICE_OK;
}

void textures_destroy_in(struct gpu *gpu, uint64_t address, uint64_t size)
{
    struct address_range range = {address, address + size};
    mutex_lock(&gpu->texture_lock);
    for (struct texture **found; (found = (struct texture **)tfind(&range, &gpu->textures, compare_range));) {
        struct texture *texture = *found;
        tdelete(texture, &gpu->textures, compare_textures);
        cu.texture_destroy(texture->handle);
        free(texture);
    }
    mutex_unlock(&gpu->texture_lock);
}
