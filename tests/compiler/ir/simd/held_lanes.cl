// RUN: WIDE output -e facts -t x86-64-v4 -l 64 -x -k waits_and_signals
// RUN: NARROW output -e facts -t x86-64-v4 -l 64 -x -k signals_beyond_barrier
// RUN: NARROW output -e facts -t x86-64-v4 -l 64 -x -k only_waits
// RUN: ALONE vector -t x86-64-v4 -l 64 -w 16 -x -k first_waits
// A kernel that spins is vectorised if it has other work, and no lane is held back from a signal.

// WIDE: width {{16|32|64}},
// NARROW: width 1,
static void wait_and_work(volatile global int *flags, global float *out, int rounds)
{
    float x = out[get_global_id(0)];
    for (int i = 0; i < rounds; i++)
        x = 1 / (x * x + 2);
    out[get_global_id(0)] = x;
    while (!flags[get_global_id(0) + 1])
        ;
}

kernel void waits_and_signals(volatile global int *flags, global float *out, int rounds)
{
    wait_and_work(flags, out, rounds);
    flags[get_global_id(0)] = 1;
}

kernel void signals_beyond_barrier(volatile global int *flags, global float *out, int rounds)
{
    wait_and_work(flags, out, rounds);
    if (rounds == 7)
        barrier(CLK_GLOBAL_MEM_FENCE);
    flags[get_global_id(0)] = 1;
}

// The lanes take no turns, so the result's address stays consecutive.
// ALONE: store <16 x float>
kernel void first_waits(volatile global int *flags, global float *out)
{
    if (get_local_id(0) == 0)
        while (!flags[get_group_id(0)])
            ;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = 1;
}

kernel void only_waits(volatile global int *flags, global float *out)
{
    wait_and_work(flags, out, 0);
}
