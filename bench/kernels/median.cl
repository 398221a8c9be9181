// A 3x3 median by insertion sort of a private array; the picture has a border of one pixel.
__kernel void median(__global const uchar *in, __global uchar *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    uchar window[9];
    for (int i = 0; i < 9; i++) {
        uchar value = in[(y + i / 3) * (width + 2) + x + i % 3];
        int j = i;
        for (; j > 0 && window[j - 1] > value; j--)
            window[j] = window[j - 1];
        window[j] = value;
    }
    out[y * width + x] = window[4];
}
