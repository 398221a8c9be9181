// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// Every other element comes from two wide loads and a shuffle.

// CHECK-NOT: gather
// CHECK-COUNT-2: load <16 x float>
// CHECK: shufflevector
// CHECK-NOT: gather
kernel void k(global float *out, global const float *in)
{
    out[get_global_id(0)] = in[2 * get_global_id(0)];
}
