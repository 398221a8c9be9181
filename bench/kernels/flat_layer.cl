// A 3 by 3 layer of a convolutional network, whose work-items take their plane, row and column from one id.
__kernel void flat_layer(__global const float *in, __global const float *weights, __global float *out, int planes,
                         int side)
{
    int id = get_global_id(0), column = id % side, row = id / side % side, plane = id / side / side;
    if (plane >= planes)
        return;
    float sum = 0;
    for (int source = 0; source < planes; source++)
        for (int tap = 0; tap < 9; tap++) {
            int y = row + tap / 3 - 1, x = column + tap % 3 - 1;
            if (y >= 0 && y < side && x >= 0 && x < side)
                sum += weights[(plane * planes + source) * 9 + tap] * in[(source * side + y) * side + x];
        }
    out[id] = sum;
}
