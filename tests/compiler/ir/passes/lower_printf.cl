// RUN: CHECK linked -t sm_90
// Two calls share an area. An int takes 8 + 8 bytes of it, and a float4 8 + 16.

// CHECK: define void @weft_work_item
// CHECK: %arguments = alloca [5 x i64]
// CHECK: call i32 @__weft_printf({{.*}} ptr %arguments, i32 16)
// CHECK: call i32 @__weft_printf({{.*}} ptr %arguments, i32 40)
kernel void k(int number, float4 vector)
{
    printf("%d\n", number);
    printf("%d %v4hlf\n", number, vector);
}
