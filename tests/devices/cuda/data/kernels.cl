/* The kernels of tests/devices/cuda/kernels.c. They are in a file so that they are compiled without a GPU
 * too. */

kernel void lane_by_assembly(global uint *out)
{
    uint lane, partner;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, 0xffffffff;" : "=r"(partner) : "r"(lane));
    out[get_global_id(0)] = partner;
}

kernel void add_by_assembly(global float *sum)
{
    float before;
    asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(before) : "l"(sum), "f"(0.5f));
}

kernel void sum_in_lockstep(global const int *in, global int *out)
{
    local int scratch[128];
    volatile local int *warp = scratch;
    uint i = get_local_id(0);
    scratch[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 64)
        scratch[i] += scratch[i + 64];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 32)
        for (uint step = 32; step; step /= 2)
            warp[i] += warp[i + step];
    if (i == 0)
        out[get_group_id(0)] = scratch[0];
}

kernel void spin(ulong nanoseconds)
{
    ulong start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}

kernel void add_one(global const int *in, global int *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

void take_turns(global uint *counter)
{
    uint old;
    do
        old = atomic_or(counter, 0);
    while (atomic_cmpxchg(counter, old, old + 1) != old);
}

kernel void meet_after_turns(global uint *counter, global uint *out)
{
    uint lane = get_sub_group_local_id();
    take_turns(counter);
    uint sum = sub_group_shuffle_xor(lane, 1);
    for (uint round = 0; round < lane % 4; round++) {
        take_turns(counter);
        if (lane < 16)
            sum += 100 * sub_group_non_uniform_reduce_add(1);
    }
    out[get_global_id(0)] = sum + 10000 * popcount(sub_group_ballot(1).x);
}

kernel void guarded_products(global const int *in, global int *out)
{
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    if (x == 9)
        return;
    for (int k = 0; k < in[5]; k++)
        sum += in[y + k] * in[2 * x + k];
    out[y * get_global_size(0) + x] = sum;
}

kernel void tally(global const int *in, global int *out)
{
    int i = get_global_id(0);
    if (i % 5)
        atomic_add(&out[in[i] % 3], 2);
    atomic_sub(&out[4 + i % 2], in[i]);
    atomic_max(&out[6], in[i]);
}

kernel void sum_by_tree(global const int *in, global int *out)
{
    volatile local int scratch[128];
    uint i = get_local_id(0);
    scratch[i] = in[get_global_id(0)];
    for (uint step = 64; step > 2; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step)
            scratch[i] += scratch[i + step];
    }
    if (i < 2)
        scratch[i] += scratch[i + 2];
    if (i == 0)
        out[get_group_id(0)] = scratch[0] + scratch[1];
}
