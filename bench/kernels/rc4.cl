// RC4's key schedule and first bytes: a private table indexed by data.
__kernel void rc4(__global const uint *keys, __global uint *out)
{
    uint key = keys[get_global_id(0)], stream = 0;
    uchar s[256], j = 0;
    for (int i = 0; i < 256; i++)
        s[i] = i;
    for (int i = 0; i < 256; i++) {
        uchar t = s[i];
        j += t + (uchar)(key >> (8 * (i & 3)));
        s[i] = s[j];
        s[j] = t;
    }
    j = 0;
    for (int i = 1; i <= 4; i++) {
        uchar t = s[i];
        j += t;
        s[i] = s[j];
        s[j] = t;
        stream = stream << 8 | s[(uchar)(s[i] + t)];
    }
    out[get_global_id(0)] = stream;
}
