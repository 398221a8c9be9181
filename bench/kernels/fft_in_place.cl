// A transform of 2^bits points for each work-group, in place in a local argument after a bit reversal.
uint reversed(uint x, int bits)
{
    uint result = 0;
    for (int i = 0; i < bits; i++)
        result = result << 1 | (x >> i & 1);
    return result;
}

__kernel void fft_in_place(__global const float2 *in, __global float2 *out, __local float2 *data, int bits)
{
    int lid = get_local_id(0), size = get_local_size(0), base = get_group_id(0) << bits;
    data[reversed(lid, bits)] = in[base + lid];
    data[reversed(lid + size, bits)] = in[base + lid + size];
    for (int span = 1; span <= size; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int k = lid & (span - 1), at = 2 * lid - k;
        float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
        float2 a = data[at], b = data[at + span];
        float2 turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
        data[at] = a + turned;
        data[at + span] = a - turned;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + lid] = data[lid];
    out[base + lid + size] = data[lid + size];
}
