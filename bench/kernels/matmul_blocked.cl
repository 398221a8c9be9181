// Tiles in local memory and a block of sums per work-item, as tuned libraries do it.
#define TILE 64
#define DEPTH 16
#define THREADS 16
#define BLOCK (TILE / THREADS)

__kernel __attribute__((reqd_work_group_size(THREADS, THREADS, 1)))
void matmul_blocked(__global const float *restrict a, __global const float *restrict b,
                    __global float *restrict c, int n)
{
    __local float a_tile[TILE][DEPTH + 1], b_tile[DEPTH][TILE];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float sum[BLOCK][BLOCK] = {{0.0f}};
    for (int t = 0; t < n; t += DEPTH) {
        for (int i = 0; i < BLOCK; i++) {
            a_tile[ly + i * THREADS][lx] = a[(top + ly + i * THREADS) * n + t + lx];
            b_tile[ly][lx + i * THREADS] = b[(t + ly) * n + left + lx + i * THREADS];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int j = 0; j < BLOCK; j++)
#pragma unroll
                for (int i = 0; i < BLOCK; i++)
                    sum[j][i] += a_tile[ly + j * THREADS][k] * b_tile[k][lx + i * THREADS];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int j = 0; j < BLOCK; j++)
        for (int i = 0; i < BLOCK; i++)
            c[(top + ly + j * THREADS) * n + left + lx + i * THREADS] = sum[j][i];
}
