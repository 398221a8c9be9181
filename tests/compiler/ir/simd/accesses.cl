// RUN: CHECK vector -t x86-64-v4 -l 64 -w 1
// Only one thread sees local memory, and a buffer may be less aligned than its vectors.

// CHECK-NOT: atomicrmw {{.*}} addrspace(3)
// CHECK: atomicrmw add ptr addrspace(1)
// CHECK: store <4 x i32> {{.*}}, align 4
kernel void k(global int *total, global int4 *out, local int *near)
{
    int old = atomic_add(total, atomic_inc(near));
    out[get_global_id(0)] = old;
}
