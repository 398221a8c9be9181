// Launched with a local size of 1, as first programs often are.
__kernel void single_item_groups(__global const float *x, __global float *y)
{
    int i = get_global_id(0);
    float v = x[i];
    y[i] = ((0.25f * v + 0.5f) * v - 1.5f) * v + 2.0f;
}
