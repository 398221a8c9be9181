// RUN: SVE assembly -t neoverse-v2 -l 4 -w 4 -x
// RUN: SVE assembly -t neoverse-v1 -l 8 -w 8 -x
// RUN: SVE assembly -t a64fx -l 16 -w 16 -x
// RUN: NEON assembly -t neoverse-n1 -l 4 -w 4 -x
// At every length SVE gathers with 32-bit offsets, even bytes, and stores under a predicate.

// SVE: ld1w { z{{[0-9]+}}.s }, p{{[0-9]+}}/z, [x{{[0-9]+}}, z{{[0-9]+}}.s, sxtw #2]
// SVE: ld1b { z{{[0-9]+}}.s }, p{{[0-9]+}}/z, [x{{[0-9]+}}, z{{[0-9]+}}.s, sxtw]
// SVE: st1w { z{{[0-9]+}}.s }, p{{[0-9]+}}, [x
// NEON-NOT: {{z[0-9]+\.}}
// NEON: ret
// NEON-NOT: {{z[0-9]+\.}}
kernel void look_up(global int *out, global const int *table, global const uchar *bytes, global const int *index)
{
    int i = get_global_id(0), at = table[index[i]];
    if (at > -5)
        out[i] = bytes[at];
}
