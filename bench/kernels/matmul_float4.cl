// Each work-item computes a 4x4 block with float4 arithmetic.
__kernel void matmul_float4(__global const float4 *a, __global const float4 *b, __global float4 *c, int n)
{
    int column = get_global_id(0), row = 4 * get_global_id(1), pitch = n / 4;
    float4 sum[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int k = 0; k < n; k += 4) {
        float4 b0 = b[k * pitch + column], b1 = b[(k + 1) * pitch + column];
        float4 b2 = b[(k + 2) * pitch + column], b3 = b[(k + 3) * pitch + column];
        for (int r = 0; r < 4; r++) {
            float4 v = a[(row + r) * pitch + k / 4];
            sum[r] += v.x * b0 + v.y * b1 + v.z * b2 + v.w * b3;
        }
    }
    for (int r = 0; r < 4; r++)
        c[(row + r) * pitch + column] = sum[r];
}
