// A seven-point stencil with periodic boundaries, one work-item per cell.
#define AT(x, y, z) (((z) * n + (y)) * n + (x))

__kernel void heat_3d_double(__global const double *u, __global double *next, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int left = (x + n - 1) % n, right = (x + 1) % n;
    int down = (y + n - 1) % n, up = (y + 1) % n;
    int back = (z + n - 1) % n, front = (z + 1) % n;
    double centre = u[AT(x, y, z)];
    next[AT(x, y, z)] = centre + 0.1 * (u[AT(left, y, z)] + u[AT(right, y, z)] + u[AT(x, down, z)] +
                                        u[AT(x, up, z)] + u[AT(x, y, back)] + u[AT(x, y, front)] - 6.0 * centre);
}
