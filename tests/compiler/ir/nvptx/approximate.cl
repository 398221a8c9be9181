// RUN: FAST output -t sm_90
// RUN: EXACT output -t sm_90 -b -cl-fp32-correctly-rounded-divide-sqrt
// Division and roots of floats use the hardware's approximations unless the option forbids it.

// FAST: sqrt.approx.f32
// FAST: div.full.f32
// FAST: div.rn.f64
// EXACT: sqrt.rn.f32
// EXACT: div.rn.f32
kernel void k(global float *x, global double *y)
{
    x[0] = sqrt(x[1]) / x[2];
    y[0] = x[0] / y[1];
}
