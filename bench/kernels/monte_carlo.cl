// Random walks with normal steps, from a xorshift generator per work-item.
float uniform(uint *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) * 0x1p-24f;
}

__kernel void monte_carlo(__global const uint *seeds, __global float *out, int steps)
{
    int i = get_global_id(0);
    uint state = seeds[i] | 1;
    float position = 0.0f;
    for (int s = 0; s < steps; s++) {
        float radius = sqrt(-2.0f * log(uniform(&state)));
        position += radius * cos(2.0f * M_PI_F * uniform(&state));
    }
    out[i] = position;
}
