// RUN: CHECK output -t sm_90
// No instruction converts a floating-point number to fewer than 32 bits.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// CHECK-NOT: cvt.rzi.{{[su](8|16)}}
// CHECK: cvt.rzi.s32.f32
// CHECK-NOT: cvt.rzi.{{[su](8|16)}}
kernel void k(global const float *f, global const half *h, global const double *d, global int4 *out)
{
    out[0].x = convert_char_sat(f[0]) * convert_ushort_sat(h[0]) * convert_short_sat(d[0]);
    out[1] = convert_int4(convert_uchar4_sat_rte(vload4(1, f)));
}
