// STREAM's triad.
__kernel void triad_double(__global const double *b, __global const double *c, __global double *a,
                           double scalar, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    a[i] = b[i] + scalar * c[i];
}
