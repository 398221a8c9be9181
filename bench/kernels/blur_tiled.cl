// A 3x3 mean from a tile with a halo in local memory.
#define TILE 16

__kernel void blur_tiled(__global const float *in, __global float *out, int width, int height)
{
    __local float tile[TILE + 2][TILE + 2];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * TILE - 1, top = get_group_id(1) * TILE - 1;
    for (int j = ly; j < TILE + 2; j += TILE)
        for (int i = lx; i < TILE + 2; i += TILE)
            tile[j][i] = in[min(max(top + j, 0), height - 1) * width + min(max(left + i, 0), width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            sum += tile[ly + j][lx + i];
    out[get_global_id(1) * width + get_global_id(0)] = sum / 9.0f;
}
