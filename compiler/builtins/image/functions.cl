/* OpenCL C's image functions for every type of image. Each reads the descriptor and calls a texel operation.
 */
#include "compiler/builtins/image/access.h"

#define WRAPPER OVERLOAD __attribute__((always_inline))
#define SAMPLER_BITS(sampler) ((uint)(ulong)AS(constant void *, sampler))

__attribute__((always_inline)) constant void *__translate_sampler_initializer(int bits)
{
    return (constant void *)(ulong)bits;
}

/* ---- Each type of image in three dimensions: `axes` coordinates, then the layer of an array ---- */

#define SHAPE_PARAMETERS const global void *image, uint axes, bool is_array
#define SHAPE_ARGUMENTS image, axes, is_array
#define LAYOUT FIELD(image, format), memory_of(image), size_of(SHAPE_ARGUMENTS)

HELPER ulong3 memory_of(const global void *image)
{
    return (ulong3)(WIDE_FIELD(image, pixels), FIELD(image, row_pitch), WIDE_FIELD(image, slice_pitch));
}

HELPER int3 size_of(SHAPE_PARAMETERS)
{
    uint slices = is_array ? FIELD(image, layers) : axes > 2 ? FIELD(image, depth) : 1;
    return (int3)(FIELD(image, width), axes > 1 ? FIELD(image, height) : 1, slices);
}

#define WIDEN(T)                          \
    HELPER T##3 widen(T coordinates)      \
    {                                     \
        return (T##3)(coordinates, 0, 0); \
    }                                     \
    HELPER T##3 widen(T##2 coordinates)   \
    {                                     \
        return (T##3)(coordinates, 0);    \
    }                                     \
    HELPER T##3 widen(T##4 coordinates)   \
    {                                     \
        return coordinates.xyz;           \
    }
WIDEN(int)
WIDEN(float)

HELPER int3 texel_of(SHAPE_PARAMETERS, int3 at)
{
    if (!is_array)
        return at;
    return (int3)(at.x, axes > 1 ? at.y : 0, bound_index(axes > 1 ? at.z : at.y, FIELD(image, layers)));
}

/* CLK_ADDRESS_NONE is treated as CLK_ADDRESS_CLAMP. That leaves the coordinates unchanged, so consecutive
 * work-items still read consecutive texels. */
HELPER uint4 read_color(SHAPE_PARAMETERS, enum color_kind kind, uint sampler, int3 at)
{
    uint mode = sampler & ADDRESS_MODE_BITS;
    bool has_border = mode == CLK_ADDRESS_NONE || mode == CLK_ADDRESS_CLAMP;
    int3 size = size_of(SHAPE_ARGUMENTS);
    at = texel_of(SHAPE_ARGUMENTS, at);
    if (!has_border)
        at = (int3)(bound_index(at.x, size.x), bound_index(at.y, size.y), bound_index(at.z, size.z));
    return __weft_fold_read(LAYOUT, kind, has_border, at);
}

HELPER int layer_of(SHAPE_PARAMETERS, float3 point)
{
    float layer = __builtin_elementwise_roundeven(axes > 1 ? point.z : point.y);
    return is_array ? (int)bound(layer, 0, (float)(FIELD(image, layers) - 1)) : 0;
}

HELPER uint4 read_color(SHAPE_PARAMETERS, enum color_kind kind, uint sampler, float3 point)
{
    return __weft_fold_sample(LAYOUT, kind, sampler, axes, point, layer_of(SHAPE_ARGUMENTS, point));
}

HELPER void write_color(SHAPE_PARAMETERS, enum color_kind kind, int3 at, uint4 color)
{
    __weft_fold_write(LAYOUT, kind, texel_of(SHAPE_ARGUMENTS, at), color);
}

/* ---- The same at a mip level ---- */

HELPER uint4 read_level(SHAPE_PARAMETERS, enum color_kind kind, int3 at, int level)
{
    return __weft_fold_read_level(LAYOUT, kind, axes, texel_of(SHAPE_ARGUMENTS, at), level);
}

HELPER uint4 sample_level(SHAPE_PARAMETERS, enum color_kind kind, uint sampler, float3 point, float lod)
{
    return __weft_fold_sample_level(LAYOUT, kind, sampler, axes, point, layer_of(SHAPE_ARGUMENTS, point), lod);
}

HELPER void write_level(SHAPE_PARAMETERS, enum color_kind kind, int3 at, int level, uint4 color)
{
    __weft_fold_write_level(LAYOUT, kind, axes, texel_of(SHAPE_ARGUMENTS, at), level, color);
}

HELPER float squared_length(float3 v)
{
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

/* Returns the level at which the longer of two steps in normalised coordinates is one texel long. */
HELPER float lod_of(SHAPE_PARAMETERS, float3 first, float3 second)
{
    float3 size = CAST(float, 3, size_of(SHAPE_ARGUMENTS));
    return 0.5f * log2(__builtin_fmaxf(squared_length(first * size), squared_length(second * size)));
}

/* ---- The types of colour: to and from four 32-bit components. ---- */

#define KIND_float4 COLOR_FLOAT
#define KIND_half4 COLOR_FLOAT
#define KIND_float COLOR_FLOAT
#define KIND_int4 COLOR_SIGNED
#define KIND_uint4 COLOR_UNSIGNED

#define TO_float4(bits) as_float4(bits)
#define TO_half4(bits) CAST(half, 4, as_float4(bits))
#define TO_float(bits) as_float4(bits).x
#define TO_int4(bits) as_int4(bits)
#define TO_uint4(bits) (bits)

#define FROM_float4(color) as_uint4(color)
#define FROM_half4(color) as_uint4(CAST(float, 4, color))
#define FROM_float(color) as_uint4((float4)(color))
#define FROM_int4(color) as_uint4(color)
#define FROM_uint4(color) (color)

/* ---- Reads and writes. N is the width of the coordinates, and the last arguments are the shape. ---- */

#define SAMPLED_READ(suffix, Color, Image, Coordinates, ...)                                               \
    WRAPPER Color read_image##suffix(read_only Image image, sampler_t sampler, Coordinates at)             \
    {                                                                                                      \
        return TO_##Color(read_color(HANDLE(image), __VA_ARGS__, KIND_##Color, SAMPLER_BITS(sampler), widen(at))); \
    }
#define PLAIN_READ(suffix, Color, Image, N, ...)                                                \
    WRAPPER Color read_image##suffix(Image image, int##N at)                                    \
    {                                                                                           \
        return TO_##Color(                                                                      \
            read_color(HANDLE(image), __VA_ARGS__, KIND_##Color, CLK_ADDRESS_NONE, widen(at))); \
    }
#define WRITE(suffix, Color, Image, N, ...)                                                    \
    WRAPPER void write_image##suffix(Image image, int##N at, Color color)                      \
    {                                                                                          \
        write_color(HANDLE(image), __VA_ARGS__, KIND_##Color, widen(at), FROM_##Color(color)); \
    }

#define WITHOUT_SAMPLER(suffix, Color, Image, ...)           \
    PLAIN_READ(suffix, Color, read_only Image, __VA_ARGS__)  \
    PLAIN_READ(suffix, Color, read_write Image, __VA_ARGS__) \
    WRITE(suffix, Color, write_only Image, __VA_ARGS__)      \
    WRITE(suffix, Color, read_write Image, __VA_ARGS__)
#define EVERY_ACCESS(suffix, Color, Image, N, ...)          \
    WITHOUT_SAMPLER(suffix, Color, Image, N, __VA_ARGS__)   \
    SAMPLED_READ(suffix, Color, Image, int##N, __VA_ARGS__) \
    SAMPLED_READ(suffix, Color, Image, float##N, __VA_ARGS__)
#define FOR_EACH_COLOR(M, ...) \
    M(f, float4, __VA_ARGS__) M(h, half4, __VA_ARGS__) M(i, int4, __VA_ARGS__) M(ui, uint4, __VA_ARGS__)

FOR_EACH_COLOR(WITHOUT_SAMPLER, image1d_buffer_t, , 1, false)
FOR_EACH_COLOR(EVERY_ACCESS, image1d_t, , 1, false)
FOR_EACH_COLOR(EVERY_ACCESS, image1d_array_t, 2, 1, true)
FOR_EACH_COLOR(EVERY_ACCESS, image2d_t, 2, 2, false)
FOR_EACH_COLOR(EVERY_ACCESS, image2d_array_t, 4, 2, true)
FOR_EACH_COLOR(EVERY_ACCESS, image3d_t, 4, 3, false)
EVERY_ACCESS(f, float, image2d_depth_t, 2, 2, false)
EVERY_ACCESS(f, float, image2d_array_depth_t, 4, 2, true)

/* ---- Reads and writes at a mip level. G is the width of the gradients. ---- */

#define LEVEL_SAMPLES(suffix, Color, Image, N, G, ...) \
    WRAPPER Color read_image##suffix(Image image, sampler_t sampler, float##N at, float lod) \
    { \
        return TO_##Color(sample_level(HANDLE(image), __VA_ARGS__, KIND_##Color, SAMPLER_BITS(sampler), widen(at), lod)); \
    } \
    WRAPPER Color read_image##suffix(Image image, sampler_t sampler, float##N at, float##G dx, float##G dy) \
    { \
        return read_image##suffix(image, sampler, at, lod_of(HANDLE(image), __VA_ARGS__, widen(dx), widen(dy))); \
    }
/* Only SPIR-V can read a level without a sampler. */
#define LEVEL_READ(suffix, Color, Image, N, G, ...) \
    WRAPPER Color read_image##suffix(Image image, int##N at, int level) \
    { \
        return TO_##Color(read_level(HANDLE(image), __VA_ARGS__, KIND_##Color, widen(at), level)); \
    }
#define LEVEL_WRITE(suffix, Color, Image, N, G, ...) \
    WRAPPER void write_image##suffix(Image image, int##N at, int level, Color color) \
    { \
        write_level(HANDLE(image), __VA_ARGS__, KIND_##Color, widen(at), level, FROM_##Color(color)); \
    }
#define EVERY_LEVEL_ACCESS(suffix, Color, Image, ...) \
    LEVEL_SAMPLES(suffix, Color, read_only Image, __VA_ARGS__) \
    LEVEL_SAMPLES(suffix, Color, read_write Image, __VA_ARGS__) \
    LEVEL_READ(suffix, Color, read_only Image, __VA_ARGS__) \
    LEVEL_READ(suffix, Color, read_write Image, __VA_ARGS__) \
    LEVEL_WRITE(suffix, Color, write_only Image, __VA_ARGS__) \
    LEVEL_WRITE(suffix, Color, read_write Image, __VA_ARGS__)

FOR_EACH_COLOR(EVERY_LEVEL_ACCESS, image1d_t, , , 1, false)
FOR_EACH_COLOR(EVERY_LEVEL_ACCESS, image1d_array_t, 2, , 1, true)
FOR_EACH_COLOR(EVERY_LEVEL_ACCESS, image2d_t, 2, 2, 2, false)
FOR_EACH_COLOR(EVERY_LEVEL_ACCESS, image2d_array_t, 4, 2, 2, true)
FOR_EACH_COLOR(EVERY_LEVEL_ACCESS, image3d_t, 4, 4, 3, false)
EVERY_LEVEL_ACCESS(f, float, image2d_depth_t, 2, 2, 2, false)
EVERY_LEVEL_ACCESS(f, float, image2d_array_depth_t, 4, 2, 2, true)

/* ---- Queries ---- */

#define OWN(name) ((int)FIELD(HANDLE(image), name))
#define QUERY_ONE(Image, Result, name, value)    \
    WRAPPER Result get_image_##name(Image image) \
    {                                            \
        return value;                            \
    }
#define QUERY(Image, ...)                    \
    QUERY_ONE(read_only Image, __VA_ARGS__)  \
    QUERY_ONE(write_only Image, __VA_ARGS__) \
    QUERY_ONE(read_write Image, __VA_ARGS__)

#define LINE_QUERIES(Image)                                      \
    QUERY(Image, int, width, OWN(width))                         \
    QUERY(Image, int, num_mip_levels, code_last_level(OWN(format)) + 1) \
    QUERY(Image, int, channel_data_type, code_type(OWN(format))) \
    QUERY(Image, int, channel_order, code_order(OWN(format)))
#define PLANE_QUERIES(Image)               \
    LINE_QUERIES(Image)                    \
    QUERY(Image, int, height, OWN(height)) \
    QUERY(Image, int2, dim, (int2)(OWN(width), OWN(height)))

LINE_QUERIES(image1d_t)
LINE_QUERIES(image1d_buffer_t)
LINE_QUERIES(image1d_array_t)
PLANE_QUERIES(image2d_t)
PLANE_QUERIES(image2d_depth_t)
PLANE_QUERIES(image2d_array_t)
PLANE_QUERIES(image2d_array_depth_t)
LINE_QUERIES(image3d_t)
QUERY(image3d_t, int, height, OWN(height))
QUERY(image3d_t, int, depth, OWN(depth))
QUERY(image3d_t, int4, dim, (int4)(OWN(width), OWN(height), OWN(depth), 0))
QUERY(image1d_array_t, size_t, array_size, OWN(layers))
QUERY(image2d_array_t, size_t, array_size, OWN(layers))
QUERY(image2d_array_depth_t, size_t, array_size, OWN(layers))
