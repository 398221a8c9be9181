// A softened Lennard-Jones energy over neighbour lists, with a cut-off.
__kernel void neighbour_forces(__global const float4 *positions, __global const int *neighbours,
                               __global float *energy, int n, int count, float cutoff2)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float4 self = positions[i];
    float sum = 0.0f;
    for (int j = 0; j < count; j++) {
        float4 d = positions[neighbours[j * n + i]] - self;
        float r2 = d.x * d.x + d.y * d.y + d.z * d.z;
        if (r2 < cutoff2) {
            float s2 = 1.0f / (r2 + 0.8f), s6 = s2 * s2 * s2;
            sum += s6 * (s6 - 1.0f) * (cutoff2 - r2);
        }
    }
    energy[i] = sum;
}
