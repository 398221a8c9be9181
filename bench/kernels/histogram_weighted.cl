// Each group sums its weights by key, and adds floats in local memory by compare-and-swap.
#define BINS 256

__kernel void histogram_weighted(__global const uchar *keys, __global const float *weights, __global float *sums,
                                 int per_group)
{
    __local uint bins[BINS];
    int lid = get_local_id(0), size = get_local_size(0), first = get_group_id(0) * per_group;
    for (int i = lid; i < BINS; i += size)
        bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = first + lid; i < first + per_group; i += size) {
        volatile __local uint *bin = &bins[keys[i]];
        float weight = weights[i];
        uint seen = *bin, expected;
        do {
            expected = seen;
            seen = atomic_cmpxchg(bin, expected, as_uint(as_float(expected) + weight));
        } while (seen != expected);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lid; i < BINS; i += size)
        sums[get_group_id(0) * BINS + i] = as_float(bins[i]);
}
