// RUN: CHECK output -t sm_90 -b -cl-denorms-are-zero
// Only floats are flushed, and inline assembly keeps its modifier.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// CHECK-DAG: add.rn.f16
// CHECK-DAG: mul.rn.f16x2
// CHECK-DAG: cvt.f32.f16
// CHECK-DAG: mul.rn.ftz.f32
// CHECK-DAG: neg.ftz.f16
kernel void k(global half *h, global half2 *pairs, global float *f, global ushort *bits)
{
    h[0] = h[1] + h[2];
    pairs[0] = pairs[1] * pairs[2];
    f[0] = h[3] * f[1];
    __asm__("neg.ftz.f16 %0, %1;" : "=h"(bits[0]) : "h"(bits[1]));
}
