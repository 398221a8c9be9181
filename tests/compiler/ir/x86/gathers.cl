// RUN: FAST assembly -t x86-64-v3 -l 64 -w 8 -x
// RUN: SLOW assembly -t znver2 -l 64 -w 8 -x
// RUN: SLOW assembly -t haswell -l 64 -w 8 -x
// A processor with slow gathers loads each lane by itself, with or without a mask, and still uses vectors.

// FAST: vgatherdps
// SLOW-NOT: {{vp?gather}}
// SLOW: vaddps {{.*}}ymm
// SLOW-NOT: {{vp?gather}}
kernel void look_up(global float *out, global const float *table, global const uchar *bytes, global const int *index)
{
    int i = get_global_id(0), at = index[i];
    float sum = table[at];
    if (sum > 0)
        sum += table[bytes[at]];
    out[i] = sum;
}
