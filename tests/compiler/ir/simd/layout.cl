// RUN: ROW output -t x86-64-v4 -e facts -l 64 -k plain
// RUN: SINGLE output -t x86-64-v4 -e facts -l 64 -k waits
// RUN: FIXED output -t x86-64-v4 -e facts -l 3 -k votes -b -cl-std=CL3.0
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

#ifdef __opencl_c_subgroups
// FIXED: votes: width 16,
kernel void votes(global int *data)
{
    data[get_global_id(0)] = sub_group_any(data[get_global_id(0)]);
}
#endif
