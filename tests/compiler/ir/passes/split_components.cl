// RUN: CHECK output -t sm_90
// Assignments to components reach the PTX as stores of those components, and load nothing.

// CHECK-NOT: ld.global
// CHECK-DAG: st.global.b32 [%rd{{[0-9]+}}+4]
// CHECK-DAG: st.global.{{v2.b32|b64}} [%rd{{[0-9]+}}+24]
// CHECK-DAG: st.global.b8 [%rd{{[0-9]+}}+2]
// CHECK-DAG: st.volatile.global.b32 [%rd{{[0-9]+}}+8]
// CHECK-NOT: {{ld|st}}.{{.*}}global
kernel void k(global float4 *v, global char3 *c, volatile global int4 *flags, float2 x)
{
    v[0].y = x.x;
    v[1].wz = x;
    c->z = 1;
    flags->z = 1;
}
