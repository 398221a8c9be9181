// One stream-and-collide step on a periodic D2Q9 lattice, with bounce-back at obstacles.
__constant int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float weight[9] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

__kernel void lattice_boltzmann(__global const float *in, __global const uchar *terrain, __global float *out,
                                int width, int height, float omega)
{
    int x = get_global_id(0), y = get_global_id(1);
    int cells = width * height, cell = y * width + x;
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int from_x = x - cx[q], from_y = y - cy[q];
        from_x = from_x < 0 ? width - 1 : from_x == width ? 0 : from_x;
        from_y = from_y < 0 ? height - 1 : from_y == height ? 0 : from_y;
        f[q] = in[q * cells + from_y * width + from_x];
        density += f[q];
        ux += cx[q] * f[q];
        uy += cy[q] * f[q];
    }
    if (terrain[cell] < 4) {
        for (int q = 0; q < 9; q++)
            out[q * cells + cell] = f[opposite[q]];
        return;
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        float cu = 3.0f * (cx[q] * ux + cy[q] * uy);
        float equilibrium = weight[q] * density * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
        out[q * cells + cell] = f[q] + omega * (equilibrium - f[q]);
    }
}
