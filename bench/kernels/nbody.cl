// All-pairs gravity, with bodies staged through local memory; w is the mass.
__kernel void nbody(__global const float4 *bodies, __global float4 *acceleration, __local float4 *tile, int n)
{
    int lid = get_local_id(0), size = get_local_size(0);
    float4 self = bodies[get_global_id(0)];
    float3 sum = 0.0f;
    for (int start = 0; start < n; start += size) {
        tile[lid] = bodies[start + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) {
            float3 d = tile[j].xyz - self.xyz;
            float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
            sum += d * (tile[j].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    acceleration[get_global_id(0)] = (float4)(sum / n, 0.0f);
}
