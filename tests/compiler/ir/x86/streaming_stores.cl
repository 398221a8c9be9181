// RUN: CHECK assembly -t x86-64-v4 -l 64 -w 16 -x -a 1 -k scale
// RUN: CHECK assembly -t x86-64-v3 -l 64 -w 16 -x -a 1 -k scale
// RUN: STREAMED assembly -t x86-64-v4 -l 64 -w 16 -x -a 1 -k look_up
// RUN: CACHED assembly -t x86-64-v4 -l 64 -w 16 -x -k look_up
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
