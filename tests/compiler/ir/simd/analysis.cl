// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// A counter is uniform inside a divergent loop, and varying after it.

// CHECK: phi i32 [
// CHECK: load i32, ptr addrspace(1)
// CHECK: store <16 x i32>
kernel void k(global int *out, global const int *table)
{
    int id = get_global_id(0), position = 0;
    while (table[position] < id)
        position++;
    out[id] = position;
}
