// A 13-point stencil over a padded grid; each work-item marches along z with a queue of values.
__kernel void wave_3d(__global const float *u, __global float *laplacian, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n)
        return;
    int row = n + 4, plane = row * row;
    int i = 2 * plane + (y + 2) * row + x + 2;
    float behind2 = u[i - 2 * plane], behind1 = u[i - plane], here = u[i], ahead1 = u[i + plane];
    for (int z = 0; z < n; z++, i += plane) {
        float ahead2 = u[i + 2 * plane];
        float near = u[i - 1] + u[i + 1] + u[i - row] + u[i + row] + behind1 + ahead1;
        float far = u[i - 2] + u[i + 2] + u[i - 2 * row] + u[i + 2 * row] + behind2 + ahead2;
        laplacian[(z * n + y) * n + x] = -7.5f * here + (4.0f / 3.0f) * near - (1.0f / 12.0f) * far;
        behind2 = behind1;
        behind1 = here;
        here = ahead1;
        ahead1 = ahead2;
    }
}
