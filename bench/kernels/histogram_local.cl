// Counts bytes with atomics in local memory, then adds each group's counts to the total.
__kernel void histogram_local(__global const uchar *data, __global uint *bins, int n)
{
    __local uint counts[256];
    for (int b = get_local_id(0); b < 256; b += get_local_size(0))
        counts[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int chunk = n / get_num_groups(0), start = get_group_id(0) * chunk;
    for (int i = get_local_id(0); i < chunk; i += get_local_size(0))
        atomic_inc(&counts[data[start + i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int b = get_local_id(0); b < 256; b += get_local_size(0))
        atomic_add(&bins[b], counts[b]);
}
