// RUN: CHECK prepared -t sm_90
// A product is fused with its only sum, and no flag is left for a later pass to act on.

// CHECK: call float @llvm.fma.f32
// CHECK: [[SHARED:%.*]] = fmul float
// CHECK: fadd float [[SHARED]]
// CHECK: store float [[SHARED]]
// CHECK-NOT: {{fmuladd| contract }}
kernel void k(global float *data, float a, float b, float c)
{
    float product = a * b;
    data[0] = product + c;
    float shared = b * c;
    data[1] = shared + a;
    data[2] = shared;
}
