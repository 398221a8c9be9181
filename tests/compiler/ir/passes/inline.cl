// RUN: CHECK prepared -t sm_90
// What reaches a barrier or an atomic is inlined whatever it asks for. Another function that refuses stays a
// call, even if it reads its id.

// CHECK-NOT: @{{.*(waits|counts)}}
// CHECK: define internal i32 @{{.*}}computes
// CHECK: define void @weft_work_item
// CHECK: call void @__weft_barrier()
// CHECK: call i32 @{{.*}}computes
// CHECK: call void @__weft_barrier()
// CHECK: call i32 @{{.*}}computes
// CHECK: atomicrmw add
__attribute__((noinline)) void waits(void)
{
    barrier(CLK_GLOBAL_MEM_FENCE);
}

__attribute__((noinline)) int computes(int x)
{
    return x * get_global_id(0);
}

__attribute__((noinline)) void counts(global int *counter)
{
    atomic_inc(counter);
}

kernel void k(global int *data)
{
    waits();
    data[0] = computes(data[1]);
    waits();
    data[2] = computes(data[3]);
    counts(data + 4);
}
