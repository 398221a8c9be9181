/* How each image format lays a colour out in memory. Kernels and the host's fills both go by it, so this file
 * is read as C and as OpenCL C.
 *
 * A format's code is the field `format` of struct image_descriptor. A texel's channels are numbered in the
 * order that they are stored, and a colour's components as red, green, blue and alpha. */
#pragma once

#include "compiler/abi/abi.h"

#ifdef __OPENCL_C_VERSION__
#define IMAGE_NAME(name) CLK_##name
#define TEXEL_FUNCTION static inline __attribute__((always_inline))
#else
#include <CL/cl.h>
#include <math.h>
#include <stdbool.h>
#define IMAGE_NAME(name) CL_##name
#define TEXEL_FUNCTION static inline
#endif

/* Set in a code when an offset into the image may not fit in 31 bits. */
#define FORMAT_IS_LARGE 0x80000000U

/* Set in the code of a 2D image by a back end that has put the handle of a texture in its slice pitch. */
#define FORMAT_HAS_TEXTURE 0x40000000U

/* These bits of a code, which no channel type has, hold the number of the last mip level. */
#define FORMAT_LEVEL_SHIFT 8
#define FORMAT_LEVEL_BITS 0xf00U

/* Where a component comes from if no channel holds it. */
enum { SOURCE_ZERO = 4, SOURCE_ONE = 5 };

struct format {
    uint32_t order, type;
    uint32_t swizzle; /* hexadecimal digits from the left: how many channels, then each component's source */
    uint32_t widths;  /* a byte for each channel, the first lowest: its number of bits */
};

TEXEL_FUNCTION uint32_t code_order(uint32_t code)
{
    return (code & ~(FORMAT_IS_LARGE | FORMAT_HAS_TEXTURE)) >> 16;
}

TEXEL_FUNCTION uint32_t code_type(uint32_t code)
{
    return code & 0xffff & ~FORMAT_LEVEL_BITS;
}

TEXEL_FUNCTION uint32_t code_last_level(uint32_t code)
{
    return (code & FORMAT_LEVEL_BITS) >> FORMAT_LEVEL_SHIFT;
}

/* Returns a width, height or depth at a mip level. The levels lie one after another, each without gaps. */
TEXEL_FUNCTION uint32_t size_at_level(uint32_t size, uint32_t level)
{
    return size >> level ? size >> level : 1;
}

TEXEL_FUNCTION uint32_t code_swizzle(uint32_t code)
{
    switch (code_order(code)) {
    case IMAGE_NAME(R):
    case IMAGE_NAME(DEPTH):     return 0x10445;
    case IMAGE_NAME(A):         return 0x14440;
    case IMAGE_NAME(INTENSITY): return 0x10000;
    case IMAGE_NAME(LUMINANCE): return 0x10005;
    case IMAGE_NAME(RG):        return 0x20145;
    case IMAGE_NAME(RA):        return 0x20441;
    case IMAGE_NAME(RGB):       return 0x32105;
    case IMAGE_NAME(BGRA):
    case IMAGE_NAME(sBGRA):     return 0x42103;
    case IMAGE_NAME(ARGB):      return 0x41230;
    case IMAGE_NAME(ABGR):      return 0x43210;
    default:                    return code_type(code) == IMAGE_NAME(UNORM_INT_101010_2) ? 0x43210 : 0x40123;
    }
}

TEXEL_FUNCTION uint32_t code_widths(uint32_t code)
{
    switch (code_type(code)) {
    case IMAGE_NAME(UNORM_SHORT_565):    return 0x01050605;
    case IMAGE_NAME(UNORM_SHORT_555):    return 0x01050505;
    case IMAGE_NAME(UNORM_INT_101010):   return 0x020a0a0a;
    case IMAGE_NAME(UNORM_INT_101010_2): return 0x0a0a0a02;
    case IMAGE_NAME(SNORM_INT8):
    case IMAGE_NAME(UNORM_INT8):
    case IMAGE_NAME(SIGNED_INT8):
    case IMAGE_NAME(UNSIGNED_INT8):      return 0x08080808;
    case IMAGE_NAME(SIGNED_INT32):
    case IMAGE_NAME(UNSIGNED_INT32):
    case IMAGE_NAME(FLOAT):              return 0x20202020;
    default:                             return 0x10101010;
    }
}

TEXEL_FUNCTION struct format format_decode(uint32_t code)
{
    return (struct format){code_order(code), code_type(code), code_swizzle(code), code_widths(code)};
}

TEXEL_FUNCTION bool format_is_srgb(struct format format)
{
    return format.order == IMAGE_NAME(sRGBA) || format.order == IMAGE_NAME(sBGRA);
}

TEXEL_FUNCTION bool format_is_signed_normalized(struct format format)
{
    return format.type == IMAGE_NAME(SNORM_INT8) || format.type == IMAGE_NAME(SNORM_INT16);
}

TEXEL_FUNCTION bool format_is_floating(struct format format)
{
    return format.type == IMAGE_NAME(HALF_FLOAT) || format.type == IMAGE_NAME(FLOAT);
}

TEXEL_FUNCTION uint32_t format_channel_count(struct format format)
{
    return format.swizzle >> 16;
}

/* Returns where a component is read from: a channel, SOURCE_ZERO or SOURCE_ONE. */
TEXEL_FUNCTION uint32_t component_source(struct format format, uint32_t component)
{
    return format.swizzle >> (12 - 4 * component) & 15;
}

/* The component that is written to a channel. */
TEXEL_FUNCTION uint32_t channel_component(struct format format, uint32_t channel)
{
    if (component_source(format, 0) == channel)
        return 0;
    if (component_source(format, 1) == channel)
        return 1;
    return component_source(format, 2) == channel ? 2 : 3;
}

TEXEL_FUNCTION uint32_t channel_width(struct format format, uint32_t channel)
{
    return format.widths >> 8 * channel & 0xff;
}

/* Returns the offset of a channel in bits from the start of the texel, which is little-endian. Byte n of
 * the product is the sum of the widths before channel n. */
TEXEL_FUNCTION uint32_t channel_position(struct format format, uint32_t channel)
{
    return format.widths * 0x01010100 >> 8 * channel & 0xff;
}

/* Returns the size of a texel in bytes, which is a power of two. */
TEXEL_FUNCTION uint32_t texel_size(struct format format)
{
    uint32_t last = format_channel_count(format) - 1;
    return (channel_position(format, last) + channel_width(format, last) + 7) / 8;
}

TEXEL_FUNCTION uint32_t channel_mask(struct format format, uint32_t channel)
{
    return 0xffffffffU >> (32 - channel_width(format, channel));
}

/* The code that stands for 1.0 in a normalised channel. */
TEXEL_FUNCTION float channel_unit(struct format format, uint32_t channel)
{
    return (float)(channel_mask(format, channel) >> format_is_signed_normalized(format));
}

/* The three functions below give the bits of a channel for the value of its component. */

TEXEL_FUNCTION uint32_t channel_from_unsigned(struct format format, uint32_t channel, uint32_t value)
{
    uint32_t highest = channel_mask(format, channel);
    return value < highest ? value : highest;
}

TEXEL_FUNCTION uint32_t channel_from_signed(struct format format, uint32_t channel, int value)
{
    int highest = (int)(channel_mask(format, channel) >> 1);
    value = value < highest ? value : highest;
    value = value > ~highest ? value : ~highest;
    return (uint32_t)value & channel_mask(format, channel);
}

TEXEL_FUNCTION uint32_t channel_from_float(struct format format, uint32_t channel, float value)
{
    union {
        float whole;
        uint32_t whole_bits;
        _Float16 halved;
        unsigned short halved_bits;
    } pun = {value};
    if (format.type == IMAGE_NAME(FLOAT))
        return pun.whole_bits;
    if (format.type == IMAGE_NAME(HALF_FLOAT)) {
        pun.halved = (_Float16)value;
        return pun.halved_bits;
    }
    if (format_is_srgb(format) && channel < 3)
        /* NOLINTNEXTLINE(performance-type-promotion-in-math-fn): OpenCL C reads this too, and has no powf. */
        value = value > 0.0031308F ? 1.055F * (float)pow(value, 1 / 2.4F) - 0.055F : 12.92F * value;

    float unit = channel_unit(format, channel);
    float scaled = value * unit;
    if (format_is_signed_normalized(format)) {
        scaled = __builtin_isnan(scaled) ? 0 : scaled;
        scaled = scaled > -unit - 1 ? scaled : -unit - 1;
    } else {
        scaled = scaled > 0 ? scaled : 0;
    }
    scaled = scaled < unit ? scaled : unit;

    /* Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits of the mantissa. */
    pun.whole = scaled + 0x1.8p23F;
    return pun.whole_bits & channel_mask(format, channel);
}
