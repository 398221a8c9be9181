/* The argument block: the bytes that a kernel receives, the same on every device. It is a launch header
 * followed by one slot per argument. This file is read both as C and as OpenCL C. */
#pragma once

#include "base/integers.h"

/* A back end runs a range as one or more sub-ranges, each a region of groups of one size. That serves both
 * non-uniform groups and the hardware's limits on a grid. Unused dimensions have size 1 and offset 0.
 *
 *     group id  = sub_range_first_group + position in the sub-range
 *     global id = global_offset + group id * enqueued_local_size + local id */
struct launch_header {
    uint64_t global_size[3];
    uint64_t global_offset[3];
    uint64_t group_count[3]; /* of the whole range */
    uint64_t sub_range_first_group[3];
    uint64_t sub_range_group_count[3];
    uint32_t local_size[3]; /* of the groups in this sub-range */
    uint32_t enqueued_local_size[3];
    uint32_t dimensions;
    uint64_t printf_buffer; /* address, if the kernel prints */
    uint64_t globals;       /* address of the program-scope variables, if there are any */
};

/* The slot of an image argument. */
struct image_descriptor {
    uint64_t pixels;      /* address */
    uint64_t slice_pitch; /* between the planes of a 3D image or the layers of an array */
    uint32_t row_pitch;
    uint32_t width, height, depth; /* 1 where the image has no such dimension */
    uint32_t layers;
    uint32_t format; /* cl_channel_order << 16 | cl_channel_type, and the bits that texel.h adds */
};

/* A sampler has these beside its CLK_* bits, so that zeros mean the defaults. Its limits on the level of
 * detail are multiples of 1 / SAMPLER_LOD_UNIT, and the upper one is stored as its distance from
 * SAMPLER_LOD_MASK. */
enum {
    SAMPLER_BLENDS_LEVELS = 1 << 6,
    SAMPLER_LOWEST_LOD_SHIFT = 8,
    SAMPLER_HIGHEST_LOD_SHIFT = 20,
    SAMPLER_LOD_MASK = 0xfff,
    SAMPLER_LOD_UNIT = 256,
};

/* In a kernel with `bounds_reads`, the slots are followed by one of these for each global pointer. The
 * addresses are compared as signed numbers, so that the widest bounds admit an offset below NULL. */
struct buffer_bounds {
    uint64_t start, end;
};

/* The other slots:
 *     global or constant pointer, pipe, queue    8 bytes: the address
 *     local pointer                              8 bytes: the offset in the launch's dynamic local memory
 *     sampler                                    4 bytes: the CLK_* bits, as in a kernel's own initialiser
 *     value                                      as OpenCL C lays it out */
