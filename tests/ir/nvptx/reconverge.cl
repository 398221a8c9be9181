// RUN: AFTER output -t sm_90 -b -cl-std=CL3.0 -k after_loop
// RUN: BRANCH output -t sm_90 -b -cl-std=CL3.0 -k under_branch
// The active lanes are read before the lanes part, and they wait for each other where it matters.

// AFTER: activemask.b32 [[LANES:%r[0-9]+]];
// AFTER: atom{{.*}}cas
// AFTER-NOT: activemask
// AFTER: bar.warp.sync [[LANES]];
// AFTER: shfl.sync{{.*}}, [[LANES]];
kernel void after_loop(global uint *data)
{
    uint old;
    do
        old = atomic_or(data, 0);
    while (atomic_cmpxchg(data, old, old + 1) != old);
    data[1 + get_global_id(0)] = sub_group_shuffle(old, 1);
}

// BRANCH: activemask.b32 [[ALL:%r[0-9]+]];
// BRANCH: atom{{.*}}cas
// BRANCH: bar.warp.sync [[ALL]];
// BRANCH: activemask.b32 [[SOME:%r[0-9]+]];
// BRANCH: shfl.sync{{.*}}, [[SOME]];
kernel void under_branch(global uint *data)
{
    uint old;
    do
        old = atomic_or(data, 0);
    while (atomic_cmpxchg(data, old, old + 1) != old);
    if (old & 1)
        data[1 + get_global_id(0)] = sub_group_shuffle(old, 1);
}
