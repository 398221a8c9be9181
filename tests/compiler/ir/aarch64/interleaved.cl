// RUN: CHECK assembly -t neoverse-n1 -l 16 -w 16 -x
// NEON separates the fields of records as it loads them, and puts them together as it stores.

// CHECK: ld3 { v{{[0-9]+}}.16b
// CHECK: st3 { v{{[0-9]+}}.16b
kernel void mix_colours(global uchar *out, global const uchar *in)
{
    size_t i = get_global_id(0);
    uchar red = in[3 * i], green = in[3 * i + 1], blue = in[3 * i + 2];
    out[3 * i] = red + green;
    out[3 * i + 1] = green ^ blue;
    out[3 * i + 2] = blue - red;
}
