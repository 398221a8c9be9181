// A batch of 256-point transforms, one per work-group of 128, in Stockham's order.
#define N 256

__kernel void fft(__global const float2 *in, __global float2 *out)
{
    __local float2 data[N];
    int lid = get_local_id(0), base = get_group_id(0) * N;
    float2 a = in[base + lid], b = in[base + lid + N / 2];
    for (int span = 1; span < N; span *= 2) {
        int k = lid & (span - 1);
        float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
        float2 turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
        data[2 * lid - k] = a + turned;
        data[2 * lid - k + span] = a - turned;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = data[lid];
        b = data[lid + N / 2];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[base + lid] = a;
    out[base + lid + N / 2] = b;
}
