// Streaming through a vector type.
__kernel void saxpy_float4(__global const float4 *x, __global const float4 *y, __global float4 *out, float a)
{
    size_t i = get_global_id(0);
    out[i] = a * x[i] + y[i];
}
