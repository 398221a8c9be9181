// RUN: COPIED scalar -t x86-64-v4 -l 64 -x -b -DALSO=
// RUN: DIRECT scalar -t x86-64-v4 -l 64 -b -DALSO=
// RUN: DIRECT scalar -t x86-64-v4 -l 64 -x -b -DALSO=*out=counts[3]
// RUN: DIRECT scalar -t x86-64-v4 -l 64 -x -b -DALSO=*out=atomic_inc(counts)
// RUN: DIRECT scalar -t x86-64-v4 -l 64 -x -b -DALSO=atomic_max(counts,7)
// RUN: DIRECT scalar -t x86-64-v4 -l 64 -x -b -DALSO=*out=*(__typeof__(out))(size_t)*out
// RUN: DIRECT scalar -t x86-64-v4 -l 64 -x -b -DALSO=mem_fence(CLK_GLOBAL_MEM_FENCE);*out=1
// RUN: DIRECT scalar -t x86-64-v4 -l 64 -x -b -DALSO=while(atomic_or(out,0))
// Updates go to the thread's copy only if nothing can see that they are late.

// COPIED: atomicrmw add {{.*}} !weft.unshared
// DIRECT-NOT: weft.unshared
kernel void k(global int *counts, global const uchar *values, global int *out)
{
    atomic_inc(&counts[values[get_global_id(0)]]);
    ALSO;
}
