// Counts the draws below 0.3 from the SplitMix64 generator: 64-bit products, converted to floats.
__kernel void splitmix(__global uint *out, int draws)
{
    ulong state = (ulong)get_global_id(0) << 32;
    uint hits = 0;
    for (int i = 0; i < draws; i++) {
        ulong bits = state += 0x9E3779B97F4A7C15UL;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9UL;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EBUL;
        hits += (float)(bits ^ bits >> 31) * 0x1p-64f < 0.3f;
    }
    out[get_global_id(0)] = hits;
}
