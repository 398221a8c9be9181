// SHA-256's compression of one block per work-item. `constants` holds the 64 round constants and then the
// initial state.
#define ROTATE_RIGHT(x, n) rotate(x, 32u - (n))

__kernel void sha256(__global const uint *blocks, __constant uint *constants, __global uint *digests)
{
    int id = get_global_id(0);
    uint w[64];
    for (int i = 0; i < 16; i++)
        w[i] = blocks[id * 16 + i];
    for (int i = 16; i < 64; i++) {
        uint s0 = ROTATE_RIGHT(w[i - 15], 7) ^ ROTATE_RIGHT(w[i - 15], 18) ^ (w[i - 15] >> 3);
        uint s1 = ROTATE_RIGHT(w[i - 2], 17) ^ ROTATE_RIGHT(w[i - 2], 19) ^ (w[i - 2] >> 10);
        w[i] = w[i - 16] + s0 + w[i - 7] + s1;
    }
    __constant uint *initial = constants + 64;
    uint a = initial[0], b = initial[1], c = initial[2], d = initial[3];
    uint e = initial[4], f = initial[5], g = initial[6], h = initial[7];
    for (int i = 0; i < 64; i++) {
        uint t1 = h + (ROTATE_RIGHT(e, 6) ^ ROTATE_RIGHT(e, 11) ^ ROTATE_RIGHT(e, 25)) + bitselect(g, f, e) +
                  constants[i] + w[i];
        uint t2 = (ROTATE_RIGHT(a, 2) ^ ROTATE_RIGHT(a, 13) ^ ROTATE_RIGHT(a, 22)) + ((a & b) | (c & (a | b)));
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    uint state[8] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; i++)
        digests[id * 8 + i] = initial[i] + state[i];
}
