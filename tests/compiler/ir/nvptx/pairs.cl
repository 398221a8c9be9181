// RUN: CHECK output -t sm_90
// No instruction works on two shorts at once.

// CHECK-NOT: 16x2
// CHECK: add.s16 a1, a1, b1;
// CHECK-NOT: 16x2
// CHECK: max.u16 a1, a1, b1;
// CHECK-NOT: 16x2
kernel void k(global ushort2 *p)
{
    p[0] = max(p[1] + p[2], p[3]);
}
