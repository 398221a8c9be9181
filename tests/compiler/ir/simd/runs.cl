// RUN: CHECK final -t x86-64-v4 -l 256 -x
// RUN: OTHER final -t x86-64-v4 -l 256 -x -a 16
// Each row of the tile lies in one run, so no access is a gather. The tuning flag brings the guards back.

// CHECK-NOT: llvm.masked.gather
// CHECK: llvm.masked.load
// CHECK-NOT: llvm.masked.gather
// OTHER: llvm.masked.gather
kernel void k(global float *out, global const float *a, global const float *b, int columns, int depth)
{
    int id = get_global_id(0), row = id / columns, column = id % columns;
    float sum = 0;
    for (int i = 0; i < depth; i++)
        sum += a[i * 1000 + row] * b[i * columns + column];
    out[id] = sum;
}
