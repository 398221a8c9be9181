// Sorts each work-group's keys in local memory.
__kernel void bitonic_sort(__global const uint *in, __global uint *out, __local uint *keys)
{
    uint lid = get_local_id(0), n = get_local_size(0);
    keys[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= n; run <<= 1) {
        for (uint distance = run >> 1; distance > 0; distance >>= 1) {
            uint partner = lid ^ distance;
            if (partner > lid) {
                uint mine = keys[lid], theirs = keys[partner];
                if ((mine > theirs) == ((lid & run) == 0)) {
                    keys[lid] = theirs;
                    keys[partner] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[get_global_id(0)] = keys[lid];
}
