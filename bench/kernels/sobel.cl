// Edge strength of an 8-bit picture that has a border of one pixel.
__kernel void sobel(__global const uchar *in, __global uchar *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), pitch = width + 2;
    if (x >= width || y >= height)
        return;
    __global const uchar *p = in + (y + 1) * pitch + x + 1;
    int gx = p[1 - pitch] + 2 * p[1] + p[1 + pitch] - p[-1 - pitch] - 2 * p[-1] - p[pitch - 1];
    int gy = p[pitch - 1] + 2 * p[pitch] + p[pitch + 1] - p[-pitch - 1] - 2 * p[-pitch] - p[1 - pitch];
    out[y * width + x] = min((abs(gx) + abs(gy)) / 4, 255u);
}
