/* c = a * b, for square matrices whose size is a multiple of TILE. A work-group computes one tile of c. It
 * copies tiles of a and b to local memory, where each element then serves TILE work-items. */
#define TILE 16

kernel void multiply(global const float *a, global const float *b, global float *c, int size)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;

    for (int start = 0; start < size; start += TILE) {
        a_tile[y][x] = a[row * size + start + x];
        b_tile[y][x] = b[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE); /* Wait until both tiles are filled. */

        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE); /* Wait until all have read the tiles. */
    }
    c[row * size + column] = sum;
}
