/* The table of formats, by the type of their channels. */
#include "runtime/gl/formats.h"

enum {
    GL_BYTE = 0x1400,
    GL_UNSIGNED_BYTE = 0x1401,
    GL_SHORT = 0x1402,
    GL_UNSIGNED_SHORT = 0x1403,
    GL_INT = 0x1404,
    GL_UNSIGNED_INT = 0x1405,
    GL_FLOAT = 0x1406,
    GL_HALF_FLOAT = 0x140B,

    GL_RED = 0x1903,
    GL_RG = 0x8227,
    GL_RGBA = 0x1908,
    GL_RED_INTEGER = 0x8D94,
    GL_RG_INTEGER = 0x8228,
    GL_RGBA_INTEGER = 0x8D99,
    GL_SRGB8_ALPHA8 = 0x8C43,

    ORDER_COUNT = 3,
};

static const cl_channel_order orders[ORDER_COUNT] = {CL_R, CL_RG, CL_RGBA};
static const uint32_t real_layouts[ORDER_COUNT] = {GL_RED, GL_RG, GL_RGBA};
static const uint32_t integer_layouts[ORDER_COUNT] = {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGBA_INTEGER};

static const struct {
    cl_channel_type channel_type;
    uint32_t type;
    const uint32_t *layouts;
    uint32_t internal_formats[ORDER_COUNT];
} rows[] = {
    {CL_UNORM_INT8, GL_UNSIGNED_BYTE, real_layouts, {GL_RED, GL_RG, GL_RGBA}},
    {CL_UNORM_INT8, GL_UNSIGNED_BYTE, real_layouts, {0x8229, 0x822B, 0x8058}},   /* GL_R8, GL_RG8, GL_RGBA8 */
    {CL_UNORM_INT16, GL_UNSIGNED_SHORT, real_layouts, {0x822A, 0x822C, 0x805B}}, /* GL_R16, ... */
    {CL_SNORM_INT8, GL_BYTE, real_layouts, {0x8F94, 0x8F95, 0x8F97}},            /* GL_R8_SNORM */
    {CL_SNORM_INT16, GL_SHORT, real_layouts, {0x8F98, 0x8F99, 0x8F9B}},          /* GL_R16_SNORM */
    {CL_HALF_FLOAT, GL_HALF_FLOAT, real_layouts, {0x822D, 0x822F, 0x881A}},      /* GL_R16F */
    {CL_FLOAT, GL_FLOAT, real_layouts, {0x822E, 0x8230, 0x8814}},                /* GL_R32F */
    {CL_SIGNED_INT8, GL_BYTE, integer_layouts, {0x8231, 0x8237, 0x8D8E}},        /* GL_R8I */
    {CL_SIGNED_INT16, GL_SHORT, integer_layouts, {0x8233, 0x8239, 0x8D88}},      /* GL_R16I */
    {CL_SIGNED_INT32, GL_INT, integer_layouts, {0x8235, 0x823B, 0x8D82}},        /* GL_R32I */
    {CL_UNSIGNED_INT8, GL_UNSIGNED_BYTE, integer_layouts, {0x8232, 0x8238, 0x8D7C}},   /* GL_R8UI */
    {CL_UNSIGNED_INT16, GL_UNSIGNED_SHORT, integer_layouts, {0x8234, 0x823A, 0x8D76}}, /* GL_R16UI */
    {CL_UNSIGNED_INT32, GL_UNSIGNED_INT, integer_layouts, {0x8236, 0x823C, 0x8D70}},   /* GL_R32UI */
};

bool gl_format_find(uint32_t internal_format, struct gl_format *format)
{
    if (internal_format == GL_SRGB8_ALPHA8) {
        *format = (struct gl_format){internal_format, {CL_sRGBA, CL_UNORM_INT8}, GL_RGBA, GL_UNSIGNED_BYTE};
        return true;
    }
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        for (size_t i = 0; i < ORDER_COUNT; i++)
            if (rows[row].internal_formats[i] == internal_format) {
                *format = (struct gl_format){internal_format,
                                             {orders[i], rows[row].channel_type},
                                             rows[row].layouts[i],
                                             rows[row].type};
                return true;
            }
    return false;
}
