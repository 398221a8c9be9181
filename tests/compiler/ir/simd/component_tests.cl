// RUN: CHECK scalar -t x86-64-v4 -l 64 -x
// The same test of every component becomes one comparison. Tests that pair different components stay.

#define ANY(F) (F(0) || F(1) || F(2) || F(3) || F(4) || F(5) || F(6) || F(7))

// CHECK-LABEL: define
// CHECK-NOT: extractelement
// CHECK: icmp eq <8 x i32>
// CHECK-NEXT: freeze
// CHECK-NEXT: llvm.vector.reduce.or
kernel void a_pairs(global const uint8 *in, global int *out)
{
    uint8 a = in[get_global_id(0)], b = a * a;
#define PAIR(i) (a.s##i == b.s##i)
    if (ANY(PAIR))
        out[get_global_id(0)] = 1;
}

// CHECK-LABEL: define
// CHECK: fcmp olt <8 x float>
// CHECK-NEXT: freeze
// CHECK-NEXT: llvm.vector.reduce.or
kernel void b_scalar(global const float8 *in, global int *out, float limit)
{
    float8 a = in[get_global_id(0)];
#define BELOW(i) (a.s##i < limit)
    if (ANY(BELOW))
        out[get_global_id(0)] = 1;
}

// CHECK-LABEL: define
// CHECK-NOT: call{{.*}}llvm.vector.reduce
kernel void c_crossed(global const uint8 *in, global int *out)
{
    uint8 a = in[get_global_id(0)], b = a * a;
#define CROSSED(i) (a.s##i == b[7 - i])
    if (ANY(CROSSED))
        out[get_global_id(0)] = 1;
}
