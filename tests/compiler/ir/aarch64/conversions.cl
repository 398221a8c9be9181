// RUN: CHECK lowered -t neoverse-n1 -l 4 -w 4 -x
// A vector of doubles saturates at the limits of the 32-bit type, as the scalar instruction does.

// CHECK: fptosi <4 x double> %{{.*}} to <4 x i64>
// CHECK: @llvm.smin.v4i64({{.*}} splat (i64 2147483647))
// CHECK: @llvm.smax.v4i64({{.*}} splat (i64 -2147483648))
// CHECK: fptoui <4 x double> %{{.*}} to <4 x i64>
// CHECK: @llvm.umin.v4i64({{.*}} splat (i64 4294967295))
kernel void narrow(global int *a, global uint *b, global const double *in)
{
    size_t i = get_global_id(0);
    a[i] = (int)in[i];
    b[i] = (uint)in[i];
}
