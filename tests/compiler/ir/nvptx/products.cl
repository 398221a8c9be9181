// RUN: CHECK output -t sm_90
// Each statement is one multiply-add.

// CHECK-NOT: add.s32
// CHECK: st.global
kernel void k(global int *out, int x, int y)
{
    x = y * x + y;
    y = x * y + x;
    x = y * x + y;
    *out = x * y + x;
}
