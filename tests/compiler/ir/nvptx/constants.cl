// RUN: CHECK output -t sm_90 -l 64 -c 2=1234 -c 3=77
// An integer argument with a stable value becomes a constant, unless it becomes a floating-point number.

// CHECK-DAG: 1234
// CHECK-DAG: cvt.rn.f32.{{[su]}}32
kernel void k(global int *a, global float *b, int step, int divisor)
{
    a[0] += step;
    b[0] /= divisor;
}
