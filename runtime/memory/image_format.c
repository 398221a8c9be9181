/* The table of image formats, and the conversion of fill colours. */
#include "runtime/memory/image_format.h"

#include "compiler/abi/texel.h"
#include "runtime/memory/image.h"

#include <CL/cl_gl.h> /* Newer headers have CL_UNORM_INT24 only here. */
#include <string.h>

/* A set of channel types is a bit mask, with one bit for each cl_channel_type. */
#define TYPE(name) (1U << (CL_##name - CL_SNORM_INT8))
enum {
    SIGNED_TYPES = TYPE(SIGNED_INT8) | TYPE(SIGNED_INT16) | TYPE(SIGNED_INT32),
    UNSIGNED_TYPES = TYPE(UNSIGNED_INT8) | TYPE(UNSIGNED_INT16) | TYPE(UNSIGNED_INT32),
    REAL_TYPES = TYPE(SNORM_INT8) | TYPE(SNORM_INT16) | TYPE(UNORM_INT8) | TYPE(UNORM_INT16) |
                 TYPE(HALF_FLOAT) | TYPE(FLOAT),
    PLAIN_TYPES = SIGNED_TYPES | UNSIGNED_TYPES | REAL_TYPES,
    BYTE_TYPES = TYPE(SNORM_INT8) | TYPE(UNORM_INT8) | TYPE(SIGNED_INT8) | TYPE(UNSIGNED_INT8),
    PACKED_TYPES = TYPE(UNORM_SHORT_565) | TYPE(UNORM_SHORT_555) | TYPE(UNORM_INT_101010),
};

static const struct order {
    cl_channel_order order;
    uint32_t supported_types, other_valid_types;
    cl_channel_order view_order; /* another order in which an image of this one may be viewed, or 0 */
} orders[] = {
    {CL_R, PLAIN_TYPES, 0, CL_DEPTH},
    {CL_RG, PLAIN_TYPES, 0, 0},
    {CL_RGBA, PLAIN_TYPES | TYPE(UNORM_INT_101010_2), 0, CL_sRGBA},
    {CL_A, PLAIN_TYPES, 0, 0},
    {CL_RA, PLAIN_TYPES, 0, 0},
    {CL_BGRA, BYTE_TYPES, 0, CL_sBGRA},
    {CL_ARGB, BYTE_TYPES, 0, 0},
    {CL_ABGR, BYTE_TYPES, 0, 0},
    {CL_RGB, PACKED_TYPES, 0, 0},
    {CL_INTENSITY, REAL_TYPES, 0, 0},
    {CL_LUMINANCE, REAL_TYPES, 0, 0},
    {CL_DEPTH, TYPE(UNORM_INT16) | TYPE(FLOAT), TYPE(UNORM_INT24), CL_R},
    {CL_sRGBA, TYPE(UNORM_INT8), 0, CL_RGBA},
    {CL_sBGRA, TYPE(UNORM_INT8), 0, CL_BGRA},
    {CL_sRGB, 0, TYPE(UNORM_INT8), 0},
    {CL_sRGBx, 0, TYPE(UNORM_INT8), 0},
    {CL_Rx, 0, PLAIN_TYPES, 0},
    {CL_RGx, 0, PLAIN_TYPES, 0},
    {CL_RGBx, 0, PACKED_TYPES, 0},
};

static struct order find_order(cl_image_format format)
{
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i].order == format.image_channel_order)
            return orders[i];
    return (struct order){0};
}

static bool has_type_in(cl_image_format format, uint32_t types)
{
    uint32_t bit = format.image_channel_data_type - CL_SNORM_INT8;
    return bit < 32 && (types >> bit & 1);
}

bool image_format_is_valid(cl_image_format format)
{
    struct order order = find_order(format);
    return has_type_in(format, order.supported_types | order.other_valid_types);
}

bool image_format_is_supported(cl_image_format format, cl_mem_object_type type)
{
    if (format.image_channel_order == CL_DEPTH && image_type_axes(type) != 2)
        return false;
    return has_type_in(format, find_order(format).supported_types);
}

cl_uint image_format_list(cl_mem_object_type type, cl_image_format *formats, cl_uint capacity)
{
    cl_uint count = 0;

    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (cl_channel_type each = CL_SNORM_INT8; each <= CL_UNORM_INT_101010_2; each++) {
            cl_image_format format = {orders[i].order, each};
            if (!image_format_is_supported(format, type))
                continue;
            if (count < capacity)
                formats[count] = format;
            count++;
        }
    }
    return count;
}

bool image_format_can_view(cl_image_format first, cl_image_format second)
{
    return first.image_channel_data_type == second.image_channel_data_type &&
           (first.image_channel_order == second.image_channel_order ||
            find_order(first).view_order == second.image_channel_order);
}

size_t image_format_size(cl_image_format format)
{
    return texel_size(format_decode(image_format_code(format)));
}

static uint32_t pack_channel(cl_image_format format, uint32_t channel, const void *color)
{
    struct format layout = format_decode(image_format_code(format));
    union {
        float real;
        int32_t integer;
        uint32_t natural;
    } value;

    memcpy(&value, (const char *)color + sizeof value * channel_component(layout, channel), sizeof value);
    if (has_type_in(format, SIGNED_TYPES))
        return channel_from_signed(layout, channel, value.integer);
    if (has_type_in(format, UNSIGNED_TYPES))
        return channel_from_unsigned(layout, channel, value.natural);
    return channel_from_float(layout, channel, value.real);
}

void image_format_pack(cl_image_format format, const void *color, uint8_t texel[MAX_TEXEL_SIZE])
{
    struct format layout = format_decode(image_format_code(format));
    uint32_t words[MAX_TEXEL_SIZE / 4] = {0};

    for (uint32_t channel = 0; channel < format_channel_count(layout); channel++) {
        uint32_t position = channel_position(layout, channel);
        words[position / 32] |= pack_channel(format, channel, color) << position % 32;
    }
    memcpy(texel, words, sizeof words);
}
