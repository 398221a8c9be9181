// Adds two views of arrays, as an array library does. `shape` has the extents, and then the strides of each view.
__kernel void strided_views(__global const float *a, __global const float *b, __global float *out,
                            __global const long *shape, int rank, long n)
{
    long id = get_global_id(0), rest = id, in_a = 0, in_b = 0;
    if (id >= n)
        return;
    for (int d = rank - 1; d > 0; d--) {
        long outer = rest / shape[d], position = rest - outer * shape[d];
        in_a += position * shape[rank + d];
        in_b += position * shape[2 * rank + d];
        rest = outer;
    }
    out[id] = a[in_a + rest * shape[rank]] + b[in_b + rest * shape[2 * rank]];
}
