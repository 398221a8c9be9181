// RUN: TILE vector -t x86-64-v4 -l 16,16 -w 16 -x -k tile
// RUN: LINE vector -t x86-64-v4 -l 64 -w 16 -x -k line
// The rows of a tile are prefetched; one plain stream is left to the processor.

// TILE: call void @llvm.prefetch
kernel void tile(global float *out, global const float *in, int width)
{
    int at = get_global_id(1) * width + get_global_id(0);
    out[at] = in[at];
}

// LINE: store <16 x float>
// LINE-NOT: prefetch
kernel void line(global float *data)
{
    data[get_global_id(0)] *= 2;
}
