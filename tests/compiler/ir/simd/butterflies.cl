// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// Accesses at an id with some bits flipped permute whole registers.

// CHECK-NOT: gather
// CHECK: load <16 x i32>
// CHECK: call <16 x i32> @llvm.x86.avx512.permvar.si.512
// CHECK: call <16 x i32> @llvm.x86.avx512.permvar.si.512
// CHECK: store <16 x i32>
// CHECK-NOT: gather
kernel void k(global float *out, global const float *in, uint distance)
{
    out[get_global_id(0) ^ 5] = in[(uint)get_global_id(0) ^ distance];
}
