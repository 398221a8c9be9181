// A square filter of any radius, clamped at the edges.
__kernel void convolution(__global const float *in, __constant float *weights, __global float *out, int width,
                          int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    int w = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += weights[w++] * in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    out[y * width + x] = sum;
}
