// Lays one RGBA picture over another.
__kernel void blend_pixels(__global const uchar4 *top, __global const uchar4 *bottom, __global uchar4 *out, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        float4 over = convert_float4(top[i]), under = convert_float4(bottom[i]);
        out[i] = convert_uchar4_sat_rte(mix(under, over, over.w / 255.0f));
    }
}
