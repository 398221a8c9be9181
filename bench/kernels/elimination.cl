// One step of Gaussian elimination, as in an LU factorisation. The range shrinks from step to step.
__kernel void elimination(__global float *a, int n, int k)
{
    int column = get_global_id(0) + k + 1, row = get_global_id(1) + k + 1;
    if (row < n && column < n)
        a[row * n + column] -= a[row * n + k] / a[k * n + k] * a[k * n + column];
}
