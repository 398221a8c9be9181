// RUN: ROW output -t x86-64-v4 -e facts -l 64 -k plain
// RUN: SINGLE output -t x86-64-v4 -e facts -l 64 -k waits
// RUN: SEARCH output -t x86-64-v4 -e facts -l 64 -k merges
// RUN: RACE output -t x86-64-v4 -e facts -l 64 -k walks -b -DFROM=sizes
// RUN: SAFE output -t x86-64-v4 -e facts -l 64 -k walks -b -DFROM=starts
// RUN: FIXED output -t x86-64-v4 -e facts -l 3 -k votes -b -cl-std=CL3.0
// RUN: CHAIN output -t x86-64-v4 -e facts -l 64 -k hashes
// Widths: a full vector, one work-item for a kernel that spins, and always the sub-group for one that has them.

// ROW: plain: width {{16|32|64}},
kernel void plain(global float *data)
{
    data[get_global_id(0)] *= 2;
}

// SINGLE: waits: width 1,
kernel void waits(volatile global int *flags)
{
    while (!flags[get_global_id(0)])
        ;
}

// Binary searches get the widest vector, although each work-item also walks a row of its own.
// SEARCH: merges: width 64,
kernel void merges(global float *out, global const float *left, global const float *right, ulong count)
{
    for (ulong i = get_global_id(0) * count; i < min((get_global_id(0) + 1) * count, count * count); i++) {
        ulong first = 0;
        for (ulong length = count * count; length > 0;) {
            ulong step = length / 2;
            bool is_less = right[first + step] < left[i];
            first += is_less ? step + 1 : 0;
            length = is_less ? length - step - 1 : step;
        }
        out[i + first] = left[i];
    }
}

// The keys do not fit in registers at this width, but a long dependency chain leaves time to reload them.
// CHAIN: hashes: width {{32|64}},
kernel void hashes(global uint *data, int rounds)
{
    uint state = data[get_global_id(0)], keys[32];
#pragma unroll
    for (int i = 0; i < 32; i++)
        keys[i] = data[(i + 1) * get_global_size(0) + get_global_id(0)];
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 32; i++)
            state = rotate(state + keys[i], 7U) ^ state;
    }
    data[get_global_id(0)] = state;
}

#ifdef FROM
// With no barrier, the first work-item sees its neighbours' stores only if they share its vector.
// SAFE: walks: width 1,
// RACE: walks: width 16,
kernel void walks(global float *out, global const float *in, global const int *starts, local int *sizes, int n)
{
    int id = get_local_id(0), sum = 0;
    if (id < n)
        sizes[id] = starts[id];
    if (id == 0)
        sum = FROM[1];
    for (int i = starts[id]; i < starts[id + 1]; i++)
        sum += in[i];
    out[id] = sum;
}
#endif

#ifdef __opencl_c_subgroups
// FIXED: votes: width 16,
kernel void votes(global int *data)
{
    data[get_global_id(0)] = sub_group_any(data[get_global_id(0)]);
}
#endif
