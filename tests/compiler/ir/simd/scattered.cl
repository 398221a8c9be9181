// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// Local memory is small, so offsets of 32 bits reach all of it.

// CHECK: [[POINTERS:%.*]] = getelementptr i{{8|32}}, ptr addrspace(3) %{{.*}}, <16 x i32>
// CHECK: call void @llvm.masked.scatter{{.*}} [[POINTERS]]
kernel void k(global const long *indices, local int *cells)
{
    cells[indices[get_global_id(0)]] = get_global_id(0);
}
