// The Philox-4x32 counter-based generator, ten rounds.
__kernel void philox(__global uint4 *out, uint seed)
{
    uint4 c = (uint4)((uint)get_global_id(0), 0, 0, 0);
    uint2 key = (uint2)(seed, 0);
    for (int round = 0; round < 10; round++) {
        c = (uint4)(mul_hi(0xCD9E8D57u, c.z) ^ c.y ^ key.x, 0xCD9E8D57u * c.z,
                    mul_hi(0xD2511F53u, c.x) ^ c.w ^ key.y, 0xD2511F53u * c.x);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    out[get_global_id(0)] = c;
}
