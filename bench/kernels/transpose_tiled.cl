// Turns a padded tile round in local memory.
#define TILE 16

__kernel void transpose_tiled(__global const float *in, __global float *out, unsigned n)
{
    __local float tile[TILE * (TILE + 1)];
    unsigned lx = get_local_id(0), ly = get_local_id(1);
    tile[ly * (TILE + 1) + lx] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    unsigned x = get_group_id(1) * TILE + lx, y = get_group_id(0) * TILE + ly;
    out[y * n + x] = tile[lx * (TILE + 1) + ly];
}
