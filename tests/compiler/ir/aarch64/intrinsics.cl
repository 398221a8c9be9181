// RUN: NEON assembly -k root -t neoverse-n1 -l 4 -w 4 -x
// RUN: SVE assembly -k root -t neoverse-v1 -l 8 -w 8 -x
// RUN: DOT assembly -k products -t neoverse-n1 -l 4 -w 4 -x -b -cl-std=CL3.0
// RUN: SVE_DOT assembly -k products -t neoverse-v1 -l 8 -w 8 -x -b -cl-std=CL3.0
// RUN: NO_DOT assembly -k products -t cortex-a72 -l 4 -w 4 -x -b -cl-std=CL3.0
// RUN: HALF assembly -k halves -t neoverse-n1 -l 8 -w 8 -x
// RUN: NO_HALF assembly -k halves -t cortex-a72 -l 8 -w 8 -x
// RUN: LEAST assembly -k least -t neoverse-v1 -l 8 -w 8 -x
// Estimates, dot products and half arithmetic use the instructions that the processor has, and no others.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// NEON: frsqrte v{{[0-9]+}}.4s
// NEON: frsqrts v{{[0-9]+}}.4s
// SVE: frsqrte z{{[0-9]+}}.s
// SVE: frsqrts z{{[0-9]+}}.s
kernel void root(global float *p)
{
    p[get_global_id(0)] = native_rsqrt(p[get_global_id(0)]);
}

// DOT: udot v{{[0-9]+}}.4s
// SVE_DOT: udot z{{[0-9]+}}.s
// NO_DOT-NOT: udot
// NO_DOT: ret
kernel void products(global uint *p, global const uint *q)
{
    size_t i = get_global_id(0);
    p[i] = dot_4x8packed_uu_uint(p[i], q[i]);
}

// HALF: fadd v{{[0-9]+}}.8h
// NO_HALF: fcvtl
// NO_HALF: fadd v{{[0-9]+}}.4s
kernel void halves(global half *p, global const half *q)
{
    p[get_global_id(0)] += q[get_global_id(0)];
}

// LEAST-NOT: fminnm s
// LEAST: fminnm z{{[0-9]+}}.s
// LEAST-NOT: fminnm s
kernel void least(global float *p, global const float *q)
{
    size_t i = get_global_id(0);
    p[i] = fmin(p[i], q[i]);
}
