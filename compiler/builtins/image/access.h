/* The texel operations behind every read_image and write_image function.
 *
 * They contain the code for all formats and samplers. prepare_kernel inlines a call whose format is
 * constant, which leaves only the code for that format, and keeps the other calls. The operations treat
 * every image as three-dimensional, with the layers of an array along z. */
#pragma once

#include "compiler/abi/texel.h"
#include "compiler/builtins/overloads.h"
#include "compiler/builtins/primitives.h"

#define FOLDED __attribute__((noinline))

/* HANDLE turns an image into the pointer from which FIELD and WIDE_FIELD read its descriptor. */
#define HANDLE(image) AS(const global void *, image)
#define FIELD(image, name) __weft_image_u32(image, __builtin_offsetof(struct image_descriptor, name))
#define WIDE_FIELD(image, name) __weft_image_u64(image, __builtin_offsetof(struct image_descriptor, name))

#define ADDRESS_MODE_BITS 0xe

/* `memory` is the address, the row pitch and the slice pitch. */
#define IMAGE_PARAMETERS uint code, ulong3 memory, int3 size
#define IMAGE_ARGUMENTS code, memory, size

/* The type of a colour's 32-bit components. */
enum color_kind { COLOR_FLOAT, COLOR_SIGNED, COLOR_UNSIGNED };

/* Returns the colour of one texel. Unless `has_border`, the texel must be inside the image. */
FOLDED uint4 __weft_fold_read(IMAGE_PARAMETERS, enum color_kind kind, bool has_border, int3 at);

/* Returns the colour at a point with `axes` coordinates. The layer must exist. */
FOLDED uint4 __weft_fold_sample(IMAGE_PARAMETERS, enum color_kind kind, uint sampler, uint axes, float3 point,
                                int layer);

/* A write outside the image is dropped. */
FOLDED void __weft_fold_write(IMAGE_PARAMETERS, enum color_kind kind, int3 at, uint4 color);

/* These three do the same at a mip level, which they clamp to those that exist. The read has a border. */
FOLDED uint4 __weft_fold_read_level(IMAGE_PARAMETERS, enum color_kind kind, uint axes, int3 at, int level);
FOLDED uint4 __weft_fold_sample_level(IMAGE_PARAMETERS, enum color_kind kind, uint sampler, uint axes,
                                      float3 point, int layer, float lod);
FOLDED void __weft_fold_write_level(IMAGE_PARAMETERS, enum color_kind kind, uint axes, int3 at, int level,
                                    uint4 color);

HELPER int bound_index(int index, int size)
{
    return __builtin_elementwise_min(__builtin_elementwise_max(index, 0), size - 1);
}

/* Clamps `value` to the range. A NaN gives `lowest`. */
HELPER float bound(float value, float lowest, float highest)
{
    value = value > lowest ? value : lowest;
    return value < highest ? value : highest;
}
