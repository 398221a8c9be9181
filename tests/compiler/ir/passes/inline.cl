// RUN: CHECK prepared -t sm_90
// What reaches a primitive is inlined whatever it asks for; another function that refuses stays a call.

// CHECK-NOT: @{{.*}}waits
// CHECK: define internal i32 @{{.*}}computes
// CHECK: define void @weft_work_item
// CHECK: call void @__weft_barrier()
// CHECK: call i32 @{{.*}}computes
// CHECK: call void @__weft_barrier()
// CHECK: call i32 @{{.*}}computes
__attribute__((noinline)) void waits(void)
{
    barrier(CLK_GLOBAL_MEM_FENCE);
}

__attribute__((noinline)) int computes(int x)
{
    return x * x;
}

kernel void k(global int *data)
{
    waits();
    data[0] = computes(data[1]);
    waits();
    data[2] = computes(data[3]);
}
