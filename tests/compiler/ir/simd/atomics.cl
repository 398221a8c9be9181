// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// Lanes that add to one address make one update.

// CHECK: atomicrmw add
// CHECK-NOT: {{atomicrmw|cttz}}
kernel void k(global int *total, global const int *in)
{
    atomic_add(total, in[get_global_id(0)]);
}
