// RUN: CHECK,FULL output -t sm_90 -l 64 -c 1=1
// RUN: CHECK,RELAXED output -t sm_90 -l 64 -c 1=1 -b -cl-fast-relaxed-math
// A number that only this variant knows reaches the approximate division in a form that no compiler can fold.

// CHECK: %dynamic_smem_size
// CHECK: xor.b32 [[THREE:%r[0-9]+]], %r{{[0-9]+}}, 1077936128;
// FULL: div.full.f32 {{.*}}, [[THREE]];
// RELAXED: div.approx{{.*}}, [[THREE]];
kernel void k(global float *out, int flag)
{
    float divisor = 5.0f;
    if (flag)
        divisor = 3.0f;
    out[0] = out[1] / divisor;
}
