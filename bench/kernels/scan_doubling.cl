// An inclusive prefix sum of each work-group's elements, by doubling the distance.
__kernel void scan_doubling(__global const uint *in, __global uint *out, __local uint *scratch)
{
    uint lid = get_local_id(0);
    scratch[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 1; distance < get_local_size(0); distance *= 2) {
        uint before = lid >= distance ? scratch[lid - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[lid] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = scratch[lid];
}
