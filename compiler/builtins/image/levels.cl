/* The texel operations at a mip level. Each treats the level as an image of its own. */
#include "compiler/builtins/image/access.h"

struct level {
    ulong3 memory;
    int3 size;
};

/* Layers do not get fewer. */
HELPER int3 shrink(int3 size, uint axes, uint level)
{
    return (int3)(size_at_level(size.x, level), size_at_level(size.y, level),
                  axes > 2 ? size_at_level(size.z, level) : size.z);
}

/* The loop's length is the same for all work-items. An image of one level may have gaps, or a texture. */
HELPER struct level find_level(IMAGE_PARAMETERS, uint axes, int wanted)
{
    uint last = code_last_level(code), level = bound_index(wanted, last + 1);
    if (!last)
        return (struct level){memory, size};
    ulong texels_before = 0;
    for (uint i = 0; i < last; i++) {
        int3 earlier = shrink(size, axes, i);
        texels_before += i < level ? (ulong)(earlier.x * earlier.y) * earlier.z : 0;
    }
    size = shrink(size, axes, level);
    ulong bytes = texel_size(format_decode(code));
    return (struct level){(ulong3)(memory.x + texels_before * bytes, size.x * bytes, size.x * size.y * bytes), size};
}

FOLDED uint4 __weft_fold_read_level(IMAGE_PARAMETERS, enum color_kind kind, uint axes, int3 at, int level)
{
    struct level found = find_level(IMAGE_ARGUMENTS, axes, level);
    return __weft_fold_read(code, found.memory, found.size, kind, true, at);
}

HELPER uint4 sample_one(IMAGE_PARAMETERS, enum color_kind kind, uint sampler, uint axes, float3 point, int layer,
                        int level)
{
    struct level found = find_level(IMAGE_ARGUMENTS, axes, level);
    return __weft_fold_sample(code, found.memory, found.size, kind, sampler, axes, point, layer);
}

/* As in OpenGL, a level of detail half-way between two levels is nearest to the larger image. */
FOLDED uint4 __weft_fold_sample_level(IMAGE_PARAMETERS, enum color_kind kind, uint sampler, uint axes,
                                      float3 point, int layer, float lod)
{
    float lowest = (sampler >> SAMPLER_LOWEST_LOD_SHIFT & SAMPLER_LOD_MASK) * (1.0f / SAMPLER_LOD_UNIT);
    float highest = (~sampler >> SAMPLER_HIGHEST_LOD_SHIFT & SAMPLER_LOD_MASK) * (1.0f / SAMPLER_LOD_UNIT);
    lod = bound(bound(lod, lowest, highest), 0, code_last_level(code));
    bool blends = kind == COLOR_FLOAT && sampler & SAMPLER_BLENDS_LEVELS && code_last_level(code);
    int level = blends ? (int)lod : (int)__builtin_ceilf(lod - 0.5f);
    uint4 color = sample_one(IMAGE_ARGUMENTS, kind, sampler, axes, point, layer, level);
    float weight = lod - level;
    if (!blends || weight == 0)
        return color;
    float4 next = as_float4(sample_one(IMAGE_ARGUMENTS, kind, sampler, axes, point, layer, level + 1));
    return as_uint4(as_float4(color) * (1 - weight) + next * weight);
}

FOLDED void __weft_fold_write_level(IMAGE_PARAMETERS, enum color_kind kind, uint axes, int3 at, int level,
                                    uint4 color)
{
    struct level found = find_level(IMAGE_ARGUMENTS, axes, level);
    __weft_fold_write(code, found.memory, found.size, kind, at, color);
}
