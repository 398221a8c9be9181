// RUN: CHECK entry -t x86-64-v4 -l 64 -w 16 -x
// The entry takes a range of groups, and the coroutine is inlined into its loops.

// CHECK-NOT: weft_coroutine
// CHECK: define void @weft_kernel(ptr {{.*}}, ptr {{.*}}, i64 {{.*}}, i64 [[END:%.*]])
// CHECK-DAG: icmp ult i64 {{.*}}, [[END]]
// CHECK-DAG: store <16 x i32>
// CHECK-NOT: {{weft_coroutine|call .*__weft_}}
kernel void k(global int *out)
{
    out[get_global_id(0)] = 1;
}
