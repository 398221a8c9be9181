// RUN: CHECK assembly -t x86-64-v4 -l 64 -w 16
// A masked load is not folded into a conversion with the same mask, since LLVM may unfold it without the mask.

// CHECK-NOT: vcvtdq2ps{{.*}}(%r{{.*}}{%k
// CHECK: vmovdqu32 {{.*}}(%r{{.*}}{%k{{[1-7]}}} {z}
// CHECK-NOT: vcvtdq2ps{{.*}}(%r{{.*}}{%k
kernel void converts(global const int *in, global const int *present, global float *out)
{
    int i = get_global_id(0);
    out[i] = (float)(present[i] ? in[i] : 3);
}
