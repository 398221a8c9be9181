// A fixed number of work-items walks the whole array, as in code ported from CUDA.
__kernel void grid_stride(__global const float *in, __global float *out, unsigned n)
{
    for (unsigned i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = fmax(2.0f * in[i] - 1.0f, 0.0f);
}
