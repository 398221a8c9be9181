// One work-group per row: a maximum, a sum of exponentials and a division.
#define GROUP 64

float reduce(__local float *scratch, float value, bool maximum)
{
    int lid = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[lid] = value;
    for (int s = GROUP / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s)
            scratch[lid] = maximum ? fmax(scratch[lid], scratch[lid + s]) : scratch[lid] + scratch[lid + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}

__kernel void softmax(__global const float *in, __global float *out, int columns)
{
    __local float scratch[GROUP];
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float largest = -INFINITY, sum = 0.0f;
    for (int i = get_local_id(0); i < columns; i += GROUP)
        largest = fmax(largest, in[i]);
    largest = reduce(scratch, largest, true);
    for (int i = get_local_id(0); i < columns; i += GROUP)
        sum += exp(in[i] - largest);
    float scale = columns / reduce(scratch, sum, false);
    for (int i = get_local_id(0); i < columns; i += GROUP)
        out[i] = exp(in[i] - largest) * scale;
}
