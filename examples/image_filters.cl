/* A chain of filters. Each reads one image and writes the next; the sampler repeats the border pixels. */
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define HERE (int2)(get_global_id(0), get_global_id(1))

kernel void blur(read_only image2d_t in, write_only image2d_t out)
{
    float4 sum = 0;

    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += (float)((2 - abs(x)) * (2 - abs(y))) * read_imagef(in, edge, HERE + (int2)(x, y));
    write_imagef(out, HERE, sum / 16);
}

/* Darkens a pixel where the colours around it change. */
kernel void outline(read_only image2d_t in, write_only image2d_t out)
{
    float4 across = read_imagef(in, edge, HERE + (int2)(1, 0)) - read_imagef(in, edge, HERE - (int2)(1, 0));
    float4 down = read_imagef(in, edge, HERE + (int2)(0, 1)) - read_imagef(in, edge, HERE - (int2)(0, 1));
    float change = length(across.xyz) + length(down.xyz);

    write_imagef(out, HERE, read_imagef(in, edge, HERE) * (1 - min(2 * change, 1.0f)));
}

kernel void vignette(read_only image2d_t in, write_only image2d_t out)
{
    float2 from_centre = convert_float2(HERE) / convert_float2(get_image_dim(in)) - 0.5f;

    write_imagef(out, HERE, read_imagef(in, edge, HERE) * (1 - dot(from_centre, from_centre)));
}
