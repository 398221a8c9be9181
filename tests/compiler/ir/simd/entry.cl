// RUN: CHECK entry -t x86-64-v4 -l 64 -w 16 -x -k k
// RUN: FIRST final -t x86-64-v4 -l 1024 -w 16 -x -k first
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

// No loop over the vectors remains where only the first has work. The last loop is that over the groups.
// FIRST: store i32 {{.*}}, ptr addrspace(1)
// FIRST-NOT: = phi
// FIRST: ret void
kernel void first(global int *out, global const int *in)
{
    local int values[1024];
    values[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = values[in[0]];
}
