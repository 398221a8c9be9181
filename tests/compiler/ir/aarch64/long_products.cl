// RUN: NEON output -e facts -t neoverse-n1 -l 64 -x
// RUN: SVE output -e facts -t neoverse-v2 -l 64 -x
// NEON cannot multiply 64-bit integers, so a kernel that does little else stays scalar.

// NEON: width 1,
// SVE: width 16,
kernel void scramble(global ulong *p, int n)
{
    ulong x = p[get_global_id(0)];
    for (int i = 0; i < n; i++)
        x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9UL;
    p[get_global_id(0)] = x;
}
