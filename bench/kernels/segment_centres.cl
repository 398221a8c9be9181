// Each work-item sums a short segment of its own, and the group then clips the sums to their mean, several times.
__kernel void segment_centres(__global const int *starts, __global const float *values, __global float *centres,
                              __local float *scratch)
{
    int lid = get_local_id(0), i = get_global_id(0), size = get_local_size(0);
    float sum = 0.0f, mean = 0.0f;
    for (int j = starts[i]; j < starts[i + 1]; j += 2)
        for (int k = j; k < min(j + 2, starts[i + 1]); k++)
            sum += values[k];
    for (int round = 0; round < 8; round++) {
        scratch[lid] = round ? clamp(sum, 0.5f * mean, 2.0f * mean) : sum;
        for (int s = size / 2; s > 0; s >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < s)
                scratch[lid] += scratch[lid + s];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        mean = scratch[0] / size;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        centres[get_group_id(0)] = mean;
}
