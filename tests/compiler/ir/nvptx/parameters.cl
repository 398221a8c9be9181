// RUN: CHECK output -t sm_90
// A function chooses between the values of its parameters, or between copies, never between their addresses.

typedef struct {
    int x[8];
} eight;

// CHECK-LABEL: .func {{.*}}choose_number(
// CHECK-NOT: mov.b64 {{.*}}_param_
// CHECK: selp.b32
__attribute__((noinline)) int choose_number(int a, int b, int c)
{
    return c & 1 ? a : b;
}

// CHECK-LABEL: .func {{.*}}choose_structure(
// CHECK-NOT: mov.b64 {{.*}}_param_
// CHECK: ret;
__attribute__((noinline)) int choose_structure(eight a, eight b, int c)
{
    return (c & 1 ? &a : &b)->x[c & 7];
}

// CHECK-LABEL: .func {{.*}}choose_component(
// CHECK-NOT: mov.b64 {{.*}}_param_
// CHECK: ret;
__attribute__((noinline)) int choose_component(short2 a, int3 b, int3 d, int c)
{
    return a[c & 1] + (c & 2 ? b.z : d.z);
}

kernel void k(global int *out, global eight *in, int n)
{
    int i = get_global_id(0);
    out[i] = choose_number(n + i, 20 * i, i) + choose_structure(in[i], in[i + 1], i) +
             choose_component(as_short2(in[i].x[0]), vload3(i, out), vload3(i + 1, out), i);
}
