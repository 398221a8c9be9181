// A matrix product whose products and sums are all halves.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__kernel void matmul_half(__global const half *a, __global const half *b, __global float *c, int n)
{
    int column = get_global_id(0), row = get_global_id(1);
    half sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
