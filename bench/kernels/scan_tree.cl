// An exclusive prefix sum of two elements per work-item, up a tree and down again.
__kernel void scan_tree(__global const uint *in, __global uint *out, __local uint *scratch)
{
    int lid = get_local_id(0), gid = get_global_id(0), n = 2 * get_local_size(0), step = 1;
    scratch[2 * lid] = in[2 * gid];
    scratch[2 * lid + 1] = in[2 * gid + 1];
    for (int active = n / 2; active > 0; active /= 2, step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < active)
            scratch[step * (2 * lid + 2) - 1] += scratch[step * (2 * lid + 1) - 1];
    }
    if (lid == 0)
        scratch[n - 1] = 0;
    for (int active = 1; active < n; active *= 2) {
        step /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < active) {
            int left = step * (2 * lid + 1) - 1, right = left + step;
            uint carried = scratch[left];
            scratch[left] = scratch[right];
            scratch[right] += carried;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * gid] = scratch[2 * lid];
    out[2 * gid + 1] = scratch[2 * lid + 1];
}
