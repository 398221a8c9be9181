// Counts 16-bit values with atomics in global memory.
__kernel void histogram_global(__global const ushort *data, __global uint *bins, int n)
{
    int i = get_global_id(0);
    if (i < n)
        atomic_inc(&bins[data[i]]);
}
