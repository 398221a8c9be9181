// RUN: ARRAY output -t sm_90 -k array
// RUN: PRAGMA output -t sm_90 -k forbidden
// Loops that index a private array are unrolled until it fits in registers. A pragma has the last word.

// ARRAY: .entry
// ARRAY-NOT: .local
kernel void array(global uint *data)
{
    uint w[64];
    for (int i = 0; i < 16; i++)
        w[i] = data[i];
    for (int i = 16; i < 64; i++)
        w[i] = (w[i - 16] + w[i - 7] * w[i - 15]) ^ (w[i - 2] >> 10);
    data[0] = w[63];
}

// PRAGMA: .pragma "nounroll"
kernel void forbidden(global float *data)
{
#pragma nounroll
    for (int i = 0; i < 8; i++)
        data[i] *= data[i + 9];
}
