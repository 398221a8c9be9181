/* The texel operations behind every read_image and write_image function.
 *
 * They hold the code for all formats and samplers. prepare_kernel inlines a call whose format is constant,
 * which leaves only the code for that format, and keeps the others as calls. They know every image as a box:
 * the layers of an array lie along z. */
#pragma once

#include "compiler/abi/texel.h"
#include "compiler/builtins/overloads.h"
#include "compiler/builtins/primitives.h"

#define FOLDED __attribute__((noinline))

#define ADDRESS_MODE_BITS 0xe

/* `memory` is the address, the row pitch and the slice pitch. */
#define IMAGE_PARAMETERS uint code, ulong3 memory, int3 size
#define IMAGE_ARGUMENTS code, memory, size

/* What a colour's 32-bit components are. */
enum color_kind { COLOR_FLOAT, COLOR_SIGNED, COLOR_UNSIGNED };

/* The colour of one texel. Without a border, the texel is inside the image. */
FOLDED uint4 __weft_fold_read(IMAGE_PARAMETERS, enum color_kind kind, bool has_border, int3 at);

/* The colour at a point that has `axes` coordinates, in a layer that the image has. */
FOLDED uint4 __weft_fold_sample(IMAGE_PARAMETERS, enum color_kind kind, uint sampler, uint axes, float3 point,
                                int layer);

/* A write outside the image is dropped. */
FOLDED void __weft_fold_write(IMAGE_PARAMETERS, enum color_kind kind, int3 at, uint4 color);

/* A NaN gives `lowest`. */
HELPER float bound(float value, float lowest, float highest)
{
    value = value > lowest ? value : lowest;
    return value < highest ? value : highest;
}
