// RUN: CHECK final -t x86-64-v4 -l 64 -w 16 -x
// A loop carries its halves as floats, and still rounds each result.

// CHECK: phi <16 x float>
// CHECK: [[SUM:%.*]] = fadd <16 x float>
// CHECK-NEXT: [[ROUNDED:%.*]] = fptrunc <16 x float> [[SUM]] to <16 x half>
// CHECK-NEXT: fpext <16 x half> [[ROUNDED]] to <16 x float>
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *out, global const half *in, int count)
{
    half sum = 0;
    for (int i = 0; i < count; i++)
        sum += in[64 * i + get_global_id(0)];
    out[get_global_id(0)] = sum;
}
