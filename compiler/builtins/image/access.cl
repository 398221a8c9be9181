/* Addressing, filtering and format conversion of images in plain memory. No coordinate, not even NaN,
 * causes an access outside the image. */
#include "compiler/builtins/image/access.h"

#define FOR_CHANNELS(function, ...) \
    function(__VA_ARGS__, 0), function(__VA_ARGS__, 1), function(__VA_ARGS__, 2), function(__VA_ARGS__, 3)

/* ---- Memory ---- */

HELPER global void *texel_address(uint code, int texel_size, ulong3 memory, int3 at)
{
    global char *pixels = (global char *)memory.x;
    if (code & FORMAT_IS_LARGE)
        return pixels + (at.z * (long)memory.z + at.y * (long)memory.y + at.x * (long)texel_size);
    return pixels + (at.z * (int)memory.z + at.y * (int)memory.y + at.x * texel_size);
}

HELPER bool is_inside(int3 size, int3 at)
{
    return ((uint)at.x < (uint)size.x) & ((uint)at.y < (uint)size.y) & ((uint)at.z < (uint)size.z);
}

HELPER uint4 load_texel(struct format format, const global void *address)
{
    switch (texel_size(format)) {
    case 1:  return (uint4)(*(const global uchar *)address, 0, 0, 0);
    case 2:  return (uint4)(*(const global ushort *)address, 0, 0, 0);
    case 4:  return (uint4)(*(const global uint *)address, 0, 0, 0);
    case 8:  return (uint4)(*(const global uint2 *)address, 0, 0);
    default: return *(const global uint4 *)address;
    }
}

HELPER void store_texel(struct format format, global void *address, uint4 words)
{
    switch (texel_size(format)) {
    case 1:  *(global uchar *)address = (uchar)words.x; break;
    case 2:  *(global ushort *)address = (ushort)words.x; break;
    case 4:  *(global uint *)address = words.x; break;
    case 8:  *(global uint2 *)address = words.xy; break;
    default: *(global uint4 *)address = words;
    }
}

/* Returns the texel's bits. Outside the image they are zeros, which is the border colour of every format. */
HELPER uint4 fetch_texel(IMAGE_PARAMETERS, struct format format, bool has_border, int3 at)
{
    if (has_border && !is_inside(size, at))
        return 0;
    return load_texel(format, texel_address(code, texel_size(format), memory, at));
}

/* ---- Conversion ---- */

HELPER uint pick(uint4 values, uint index)
{
    return index == 0 ? values.x : index == 1 ? values.y : index == 2 ? values.z : values.w;
}

HELPER uint channel_bits(struct format format, bool is_signed, uint4 words, uint channel)
{
    uint position = channel_position(format, channel);
    uint spare = 32 - channel_width(format, channel);
    uint highest = pick(words, position / 32) << (spare - position % 32);
    return is_signed ? (uint)((int)highest >> spare) : highest >> spare;
}

/* Converts an sRGB code from 0 to 255 into linear light on the same scale. */
HELPER float linear_from_srgb(float code)
{
    float curve = 255 * half_powr(1 - (255 - code) * (1 / (255 * 1.055f)), 2.4f);
    return code <= 10 ? code * (1 / 12.92f) : code == 255 ? code : curve;
}

/* Returns the value of a channel. A normalised channel is not yet divided by its largest code, so that a
 * filter divides only once. */
HELPER float channel_level(struct format format, uint4 words, uint channel)
{
    bool is_signed = format_is_signed_normalized(format);
    int bits = (int)channel_bits(format, is_signed, words, channel);
    if (format.type == CLK_FLOAT)
        return as_float(bits);
    if (format.type == CLK_HALF_FLOAT)
        return as_half((ushort)bits);
    if (is_signed)
        return (float)__builtin_elementwise_max(bits, -(int)channel_unit(format, channel));
    return format_is_srgb(format) && channel < 3 ? linear_from_srgb((float)bits) : (float)bits;
}

HELPER float4 texel_levels(struct format format, uint4 words)
{
    return (float4)(FOR_CHANNELS(channel_level, format, words));
}

HELPER uint component_of(struct format format, uint4 channels, uint one, uint component)
{
    uint source = component_source(format, component);
    return source == SOURCE_ZERO ? 0 : source == SOURCE_ONE ? one : pick(channels, source);
}

HELPER uint4 color_from_levels(struct format format, float4 levels)
{
    if (!format_is_floating(format))
        levels *= 1 / (float4)(FOR_CHANNELS(channel_unit, format));
    return (uint4)(FOR_CHANNELS(component_of, format, as_uint4(levels), as_uint(1.0f)));
}

/* Returns a texel in which only this channel is set. */
HELPER uint4 place_channel(struct format format, enum color_kind kind, uint4 color, uint channel)
{
    uint value = pick(color, channel_component(format, channel));
    uint bits = kind == COLOR_FLOAT    ? channel_from_float(format, channel, as_float(value))
                : kind == COLOR_SIGNED ? channel_from_signed(format, channel, (int)value)
                                       : channel_from_unsigned(format, channel, value);
    uint position = channel_position(format, channel);
    bits = channel < format_channel_count(format) ? bits << position % 32 : 0;
    return (uint4)(0, 1, 2, 3) == position / 32 ? (uint4)bits : 0;
}

/* ---- Coordinates ---- */

HELPER float in_texels(uint sampler, float coordinate, int size)
{
    uint mode = sampler & ADDRESS_MODE_BITS;
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return coordinate;
    if (mode == CLK_ADDRESS_REPEAT)
        coordinate -= __builtin_floorf(coordinate);
    if (mode == CLK_ADDRESS_MIRRORED_REPEAT)
        coordinate = __builtin_fabsf(coordinate - 2 * __builtin_elementwise_roundeven(0.5f * coordinate));
    return coordinate * (float)size;
}

HELPER int nearest_index(uint sampler, float coordinate, int size)
{
    float position = in_texels(sampler, coordinate, size);
    switch (sampler & ADDRESS_MODE_BITS) {
    case CLK_ADDRESS_CLAMP:  return (int)__builtin_floorf(bound(position, -1, (float)size));
    case CLK_ADDRESS_REPEAT: return (int)(position > 0 && position < (float)size ? position : 0);
    default:                 return (int)bound(position, 0, (float)(size - 1));
    }
}

/* Two neighbours along an axis, and the weight of the second. */
struct span {
    int low, high;
    float weight;
};

HELPER struct span linear_span(uint sampler, float coordinate, int size)
{
    uint mode = sampler & ADDRESS_MODE_BITS;
    float position = in_texels(sampler, coordinate, size) - 0.5f;
    position = mode == CLK_ADDRESS_CLAMP ? bound(position, -2, (float)size)
                                         : bound(position, -1, (float)size - 0.5f);
    float whole = __builtin_floorf(position);
    struct span span = {(int)whole, (int)whole + 1, position - whole};
    if (mode == CLK_ADDRESS_REPEAT) {
        span.low = span.low < 0 ? size - 1 : span.low;
        span.high = span.high < size ? span.high : 0;
    } else if (mode != CLK_ADDRESS_CLAMP) {
        span.low = __builtin_elementwise_max(span.low, 0);
        span.high = __builtin_elementwise_min(span.high, size - 1);
    }
    return span;
}

/* ---- Filtering ---- */

HELPER float4 multiply_add(float4 a, float4 b, float4 c)
{
    return __weft_has_fma() ? __builtin_elementwise_fma(a, b, c) : a * b + c;
}

/* Interpolates linearly. The form for normalised formats is exact between equal neighbours, and the form
 * for floating-point formats cannot overflow. */
HELPER float4 blend(struct format format, float4 low, float4 high, float weight)
{
    if (format_is_floating(format))
        return multiply_add(high, weight, low * (1 - weight));
    return multiply_add(high - low, weight, low);
}

FOLDED float4 __weft_fold_filter_row(IMAGE_PARAMETERS, uint sampler, int low, int high, float weight, int y,
                                     int z)
{
    struct format format = format_decode(code);
    bool has_border = (sampler & ADDRESS_MODE_BITS) == CLK_ADDRESS_CLAMP;
    uint4 left = fetch_texel(IMAGE_ARGUMENTS, format, has_border, (int3)(low, y, z));
    uint4 right = fetch_texel(IMAGE_ARGUMENTS, format, has_border, (int3)(high, y, z));
    return blend(format, texel_levels(format, left), texel_levels(format, right), weight);
}

HELPER float4 filter_row(IMAGE_PARAMETERS, uint sampler, struct span x, int y, int z)
{
    return __weft_fold_filter_row(IMAGE_ARGUMENTS, sampler, x.low, x.high, x.weight, y, z);
}

HELPER float4 filter_plane(IMAGE_PARAMETERS, struct format format, uint sampler, struct span x, struct span y,
                           int z)
{
    return blend(format, filter_row(IMAGE_ARGUMENTS, sampler, x, y.low, z),
                 filter_row(IMAGE_ARGUMENTS, sampler, x, y.high, z), y.weight);
}

/* A texture clamps to its edges, which also serves for mirroring. The other modes differ from that only within
 * half a texel of an edge, and beyond. */
HELPER bool texture_serves(uint sampler, float position, int size)
{
    uint mode = sampler & ADDRESS_MODE_BITS;
    return (mode != CLK_ADDRESS_CLAMP && mode != CLK_ADDRESS_REPEAT) ||
           ((position >= 0.5f) & (position <= (float)size - 0.5f));
}

/* ---- The operations ---- */

FOLDED uint4 __weft_fold_read(IMAGE_PARAMETERS, enum color_kind kind, bool has_border, int3 at)
{
    struct format format = format_decode(code);
    uint4 words = fetch_texel(IMAGE_ARGUMENTS, format, has_border, at);
    if (kind == COLOR_FLOAT)
        return color_from_levels(format, texel_levels(format, words));
    uint4 channels = (uint4)(FOR_CHANNELS(channel_bits, format, kind == COLOR_SIGNED, words));
    return (uint4)(FOR_CHANNELS(component_of, format, channels, 1));
}

FOLDED uint4 __weft_fold_sample(IMAGE_PARAMETERS, enum color_kind kind, uint sampler, uint axes, float3 point,
                                int layer)
{
    if (kind != COLOR_FLOAT || !(sampler & CLK_FILTER_LINEAR)) {
        int3 at = (int3)(nearest_index(sampler, point.x, size.x),
                         axes > 1 ? nearest_index(sampler, point.y, size.y) : 0,
                         axes > 2 ? nearest_index(sampler, point.z, size.z) : layer);
        bool has_border = (sampler & ADDRESS_MODE_BITS) == CLK_ADDRESS_CLAMP;
        return __weft_fold_read(IMAGE_ARGUMENTS, kind, has_border, at);
    }
    struct format format = format_decode(code);
    if (__weft_has_textures() && code & FORMAT_HAS_TEXTURE) {
        float u = in_texels(sampler, point.x, size.x), v = in_texels(sampler, point.y, size.y);
        if (texture_serves(sampler, u, size.x) && texture_serves(sampler, v, size.y))
            return (uint4)(FOR_CHANNELS(component_of, format, as_uint4(__weft_filter_texture(memory.z, u, v)),
                                        as_uint(1.0f)));
    }
    struct span x = linear_span(sampler, point.x, size.x);
    struct span y = linear_span(sampler, point.y, size.y);
    struct span z = linear_span(sampler, point.z, size.z);
    float4 levels;
    if (axes == 1)
        levels = filter_row(IMAGE_ARGUMENTS, sampler, x, 0, layer);
    else
        levels = filter_plane(IMAGE_ARGUMENTS, format, sampler, x, y, axes > 2 ? z.low : layer);
    if (axes > 2)
        levels =
            blend(format, levels, filter_plane(IMAGE_ARGUMENTS, format, sampler, x, y, z.high), z.weight);
    return color_from_levels(format, levels);
}

FOLDED void __weft_fold_write(IMAGE_PARAMETERS, enum color_kind kind, int3 at, uint4 color)
{
    struct format format = format_decode(code);
    uint4 words = place_channel(format, kind, color, 0) | place_channel(format, kind, color, 1) |
                  place_channel(format, kind, color, 2) | place_channel(format, kind, color, 3);
    if (is_inside(size, at))
        store_texel(format, texel_address(code, texel_size(format), memory, at), words);
}
