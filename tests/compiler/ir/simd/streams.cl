// RUN: TILE vector -t x86-64-v4 -l 16,16 -w 16 -x -k tile
// RUN: LINE vector -t x86-64-v4 -l 64 -w 16 -x -k line
// RUN: PAGES vector -t x86-64-v4 -l 64 -w 16 -x -a 32 -k line
// RUN: MANY vector -t x86-64-v4 -l 64 -w 16 -x -a 32 -k planes
// The rows of a tile are prefetched; one plain stream is left to the processor.

// TILE: call void @llvm.prefetch
kernel void tile(global float *out, global const float *in, int width)
{
    int at = get_global_id(1) * width + get_global_id(0);
    out[at] = in[at];
}

// LINE: store <16 x float>
// LINE-NOT: prefetch
// PAGES: and i64 {{.*}}, -16384
// PAGES: call void @llvm.prefetch
kernel void line(global float *data)
{
    data[get_global_id(0)] *= 2;
}

// Several pages of so many streams are more than the processor can follow.
// MANY-NOT: -16384
// MANY: call void @llvm.prefetch
// MANY-NOT: -16384
kernel void planes(global float *data, long size)
{
    global float *own = data + get_global_id(0);
#pragma unroll
    for (int i = 1; i <= 12; i++)
        *own += own[i * size];
}
