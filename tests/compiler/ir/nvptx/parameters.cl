// RUN: CHECK output -t sm_90
// A function reads the parameter that it has chosen by address from local memory.

// CHECK-LABEL: .func {{.*}}choose
// CHECK: selp.b64 [[ADDRESS:%rd[0-9]+]]
// CHECK: ld.local.b32 {{.*}}, [[[ADDRESS]]];
// CHECK-LABEL: .entry
// CHECK-NOT: ld.local
__attribute__((noinline)) int choose(int a, int b, int c)
{
    return c & 1 ? a : b;
}

kernel void k(global int *out, int n)
{
    int i = get_global_id(0);
    out[i] = choose(n + i, 20 * i, i);
}
