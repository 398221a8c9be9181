// Euclid's algorithm: integer division in a divergent loop.
__kernel void greatest_divisor(__global const uint *first, __global const uint *second, __global uint *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint a = first[i], b = second[i];
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    out[i] = a;
}
