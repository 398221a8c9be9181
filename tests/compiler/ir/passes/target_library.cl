// RUN: GPU inlined -t sm_90
// RUN: WIDE inlined -t x86-64-v4
// RUN: NARROW inlined -t x86-64-v3
// A built-in keeps only the form that the traits select, with the primitives of the target's library.

// GPU-LABEL: define {{.*}}@weft_work_item
// GPU-NOT: {{__weft_approx|__weft_elementwise}}
// GPU: call float @llvm.nvvm.rsqrt.approx.f(
// GPU-NOT: call {{.*}}{{__weft_approx|__weft_elementwise}}

// An estimate of 14 bits needs one term of the series, and one of 11 bits also the term with 3/8.
// WIDE: call float @__weft_elementwise_rsqrt_float(
// WIDE-NOT: 3.750000e-01
// NARROW: call float @__weft_elementwise_rsqrt_float(
// NARROW: 3.750000e-01
kernel void k(global float *data)
{
    data[0] = rsqrt(data[1]);
}
