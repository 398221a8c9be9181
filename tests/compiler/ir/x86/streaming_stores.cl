// RUN: CHECK assembly -t x86-64-v4 -l 64 -w 16 -x -a 1 -k scale
// RUN: CHECK assembly -t x86-64-v3 -l 64 -w 16 -x -a 1 -k scale
// RUN: STREAMED assembly -t x86-64-v4 -l 64 -w 16 -x -a 1 -k look_up
// RUN: CACHED assembly -t x86-64-v4 -l 64 -w 16 -x -k look_up
// RUN: TILE assembly -t x86-64-v4 -l 16,16 -w 64 -x -a 1 -k tile
// A store that bypasses the cache moves whole registers. It would be cut into words if it lost its alignment.

// CHECK-NOT: movnti
// CHECK: vmovntps %{{[yz]}}mm
// CHECK-NOT: movnti
kernel void scale(global float *out, global const float *in)
{
    out[get_global_id(0)] = 2 * in[get_global_id(0)];
}

// A gather would wait for such stores.
// STREAMED-NOT: {{vp?gather}}
// STREAMED: vmovnt
// STREAMED-NOT: {{vp?gather}}
// CACHED: {{vp?gather}}
kernel void look_up(global float *out, global const float *table, global const int *index)
{
    out[get_global_id(0)] = table[index[get_global_id(0)]];
}

// TILE-COUNT-4: vmovntps %zmm
kernel void tile(global float *out, global const float *in, int width)
{
    size_t at = get_global_id(1) * width + get_global_id(0);
    out[at] = 2 * in[at];
}
