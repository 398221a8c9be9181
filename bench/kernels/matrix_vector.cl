// One work-item per row, so neighbours read memory a whole row apart.
__kernel void matrix_vector(__global const float *matrix, __global const float *x, __global float *y, int n)
{
    int row = get_global_id(0);
    if (row < n) {
        float sum = 0.0f;
        for (int j = 0; j < n; j++)
            sum += matrix[row * n + j] * x[j];
        y[row] = sum;
    }
}
