// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// No instruction scatters bytes. Each lane's offset is loaded just before its store, so that none is spilled.

// CHECK: store volatile <16 x i32>
// CHECK: load i32
// CHECK-NOT: load
// CHECK: [[FIRST:%.*]] = extractelement <16 x i8> %{{.*}}, i32 0
// CHECK-NEXT: store i8 [[FIRST]]
// CHECK: load i32
// CHECK-NOT: load
// CHECK: [[SECOND:%.*]] = extractelement <16 x i8> %{{.*}}, i32 1
// CHECK-NEXT: store i8 [[SECOND]]
kernel void k(global const int *indices, global const char *values, local char *cells)
{
    cells[indices[get_global_id(0)]] = values[get_global_id(0)];
}
