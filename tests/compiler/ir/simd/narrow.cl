// RUN: CHECK normal -t x86-64-v4 -l 64 -w 16 -x
// An id is compared in 32 bits, with a bound that is clamped first.

// CHECK: [[CLAMPED:%.*]] = call i64 @llvm.umin.i64(i64 {{.*}}, i64 2147483647)
// CHECK: trunc nsw i64 [[CLAMPED]] to i32
// CHECK: icmp u{{lt|gt}} i32
kernel void k(global int *out, ulong count)
{
    if (get_global_id(0) < count)
        out[get_global_id(0)] = 1;
}
