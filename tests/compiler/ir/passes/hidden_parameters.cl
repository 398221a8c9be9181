// RUN: GENERAL prepared -t sm_90
// RUN: KNOWN prepared -t x86-64-v3 -l 64
// RUN: VECTOR emitted -t x86-64-v3 -l 64 -w 8
// A function gets the values that it or its callees read, with what the variant knows of them. In the vector
// function an id is still consecutive.

// GENERAL: define internal void @{{.*}}forward(i64 "weft-hidden" [[ID:%[0-9]+]], i32 {{.*}} [[SIZE:%[0-9]+]], ptr
// GENERAL: call void @{{.*}}store(i64 [[ID]], i32 [[SIZE]], ptr
// GENERAL: define internal void @{{.*}}store(i64 "weft-hidden" %{{[0-9]+}}, i32 range(i32 1, 1025) "weft-hidden" %{{[0-9]+}}, ptr
// GENERAL-NOT: call {{.*}}@__weft_
// GENERAL: define void @weft_work_item
// GENERAL: [[OWN:%[0-9]+]] = call i64 @__weft_global_id(i32 0)
// GENERAL: call void @{{.*}}forward(i64 [[OWN]], i32

// KNOWN: define internal void @{{.*}}store(i64 range(i64 0, 2147483647) "weft-hidden"
// KNOWN: store i32 64,

// VECTOR: define internal void @{{.*}}store.vector(i64 %{{[0-9]+}}, i32 %{{[0-9]+}}, ptr
// VECTOR-NOT: scatter
// VECTOR: store <8 x i32> splat (i32 64)
__attribute__((noinline)) void store(global uint *data)
{
    data[get_global_id(0)] = get_local_size(0);
}

__attribute__((noinline)) void forward(global uint *data)
{
    store(data);
}

kernel void k(global uint *data)
{
    forward(data);
}
