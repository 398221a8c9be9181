// RUN: CHECK vector -t x86-64-v4 -l 64 -w 1
// Neither 0 nor -1 reaches the instruction.

// CHECK: [[NOT_ZERO:%.*]] = call i32 @llvm.umax.i32(i32 {{.*}}, i32 1)
// CHECK: udiv i32 {{.*}}, [[NOT_ZERO]]
// CHECK: [[SPECIAL:%.*]] = icmp {{ule i32 .*, 1|ult i32 .*, 2}}
// CHECK: [[SAFE:%.*]] = select i1 [[SPECIAL]], i32 1,
// CHECK: sdiv i32 {{.*}}, [[SAFE]]
kernel void k(global uint *plain, global int *with_sign)
{
    plain[0] /= plain[1];
    with_sign[0] /= with_sign[1];
}
