// Turns an 8-bit RGBA image with bilinear sampling.
__constant sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void image_rotate(__read_only image2d_t in, __write_only image2d_t out, float cosine, float sine)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 p = (convert_float2(pixel) + 0.5f) / convert_float2(get_image_dim(out)) - 0.5f;
    float2 source = (float2)(cosine * p.x - sine * p.y, sine * p.x + cosine * p.y) + 0.5f;
    write_imagef(out, pixel, read_imagef(in, sampler, source));
}
