// RUN: CHECK normal -t x86-64-v4 -l 64 -w 16 -x
// A row loop is unrolled, so that its loads can be merged.

// CHECK: load <{{4|8|16}} x float>
kernel void k(global float *out, global const float *rows, int length)
{
    int id = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < length; j++)
        sum += rows[id * length + j];
    out[id] = sum;
}
