/* Advances the inner cells of a strip by one time step. The range's offset skips the border. */
kernel void diffuse(global const float *before, global float *after, int width)
{
    int i = get_global_id(1) * width + get_global_id(0);

    after[i] = 0.25f * (before[i - 1] + before[i + 1] + before[i - width] + before[i + width]);
}
