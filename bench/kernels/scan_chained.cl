// A scan of the whole array in one pass: each group scans a tile, and waits for the total of the tiles before it.
// Groups draw their tiles from state[0], so any order of groups will do. A tile's total is in state[2 * tile + 2],
// and is valid once the next word holds the number of the launch.
__kernel void scan_chained(__global const uint *in, __global uint *out, __local uint *scratch,
                           volatile __global uint *state)
{
    __local uint ticket, before;
    int lid = get_local_id(0), size = get_local_size(0);
    if (lid == 0)
        ticket = atomic_inc(&state[0]);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint tile = ticket % (uint)get_num_groups(0), launch = ticket / (uint)get_num_groups(0) + 1;
    uint sum = in[tile * size + lid];
    for (int distance = 1; distance < size; distance *= 2) {
        scratch[lid] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid >= distance)
            sum += scratch[lid - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == size - 1) {
        while (tile && state[2 * tile + 1] != launch) {
        }
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        before = tile ? state[2 * tile] : 0;
        state[2 * tile + 2] = before + sum;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        state[2 * tile + 3] = launch;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[tile * size + lid] = before + sum;
}
