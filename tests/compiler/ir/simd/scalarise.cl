// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// Atomics on addresses that differ run in a loop over the active lanes.

// CHECK: call i64 @llvm.cttz.i64
// CHECK: atomicrmw add
// CHECK-NOT: atomicrmw
kernel void k(global int *bins, global const int *keys)
{
    int key = keys[get_global_id(0)];
    if (key >= 0)
        atomic_inc(&bins[key]);
}
