// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// A uniform branch stays a branch, and a divergent one becomes a mask.

// CHECK: [[FLAG:%.*]] = icmp {{eq|ne}} i32 {{.*}}, 0
// CHECK: br i1 [[FLAG]]
// CHECK: [[MASK:%.*]] = fcmp olt <16 x float>
// CHECK: call void @llvm.masked.store.v16f32
kernel void k(global float *data, int is_on)
{
    size_t id = get_global_id(0);
    if (is_on && data[id] < 0)
        data[id] = 0;
}
