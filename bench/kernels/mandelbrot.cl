// An escape-time loop.
__kernel void mandelbrot(__global uint *out, int n, int limit)
{
    int px = get_global_id(0), py = get_global_id(1);
    float step = 2.5f / n, cx = px * step - 2.0f, cy = py * step - 1.25f, x = 0.0f, y = 0.0f;
    int i = 0;
    while (i < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        i++;
    }
    out[py * n + px] = i;
}
