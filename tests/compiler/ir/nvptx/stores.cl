// RUN: CHECK output -t sm_90
// No store takes its bits from a wider register.

// CHECK: cvt.u16.u32 low0, %r{{[0-9]+}};{{.*}}st.global.b16 {{.*}}, low0; }
// CHECK: cvt.u32.u64 low0, %rd{{[0-9]+}};{{.*}}st.global.b32 {{.*}}, low0; }
kernel void k(global ushort *a, global uint *b, float x, double y)
{
    *a = as_uint(x + 1);
    *b = as_ulong(y + 1);
}
