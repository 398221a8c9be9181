// RUN: CHECK assembly -t neoverse-v1 -w 4 -x
// RUN: CHECK assembly -t a64fx -w 4 -x
// Shorts that SVE has loaded into wide lanes can be extended into a NEON register.

// CHECK: ld1h { z{{[0-9]+}}.d }
// CHECK: ucvtf
kernel void convert(global float *out, global const ushort *in, int count)
{
    int i = get_global_id(0);
    if (i < count)
        out[i] = in[i];
}
