// RUN: SHORT vector -t x86-64-v4 -l 64 -w 16 -x -b -DLENGTH=4
// RUN: LONG vector -t x86-64-v4 -l 64 -w 16 -x -b -DLENGTH=40
// A short private array is indexed by comparing the index with the number of each element.

// SHORT-NOT: gather
// SHORT: icmp eq <16 x i32> %{{.*}}, splat (i32 3)
// SHORT-NOT: gather
// LONG: call <16 x i32> @llvm.masked.gather
kernel void k(global int *out, global const int *indices)
{
    int id = get_global_id(0), counts[LENGTH] = {id};
    counts[indices[id]] += 5;
    out[id] = counts[indices[id + 64]];
}
