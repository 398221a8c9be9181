// RUN: CHECK optimised -t sm_90
// A chain of products of shorts stays in 32 bits, also around a loop.

// CHECK-NOT: mul {{.*}}i16
// CHECK: phi <2 x i32>
// CHECK-NOT: mul {{.*}}i16
// CHECK: mul <2 x i32>
// CHECK-NOT: mul {{.*}}i16
kernel void k(global short2 *p, int n)
{
    short2 x = p[0];
    for (int i = 0; i < n; i++)
        x = x * x + p[1];
    p[2] = x;
}
