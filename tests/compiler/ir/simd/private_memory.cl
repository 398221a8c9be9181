// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// The lanes' arrays are interleaved, so that an index on which they agree makes one plain access.

// CHECK: alloca [6400 x i8]
// CHECK-NOT: {{gather|scatter}}
// CHECK: store <16 x i32> {{.*}}, ptr %
// CHECK-NOT: {{gather|scatter}}
kernel void k(global int *out, int count, int chosen)
{
    int id = get_global_id(0), cells[100];
    for (int i = 0; i < count; i++)
        cells[i] = id * i;
    out[id] = cells[chosen];
}
