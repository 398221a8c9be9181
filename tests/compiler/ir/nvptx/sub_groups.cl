// RUN: TOGETHER output -t sm_90 -b -cl-std=CL3.0 -k together
// RUN: APART output -t sm_90 -b -cl-std=CL3.0 -k apart

// Sub-groups of 8 that cannot wait for each other use the mask of their whole warp, and meet once in a block.
// TOGETHER: activemask.b32 [[WARP:%r[0-9]+]];
// TOGETHER: bar.warp.sync [[WARP]];
// TOGETHER: shfl.sync.idx.b32 {{.*}}, 6175, [[WARP]];
// TOGETHER-NOT: bar.warp.sync
// TOGETHER: vote.sync.ballot.b32 {{.*}}, [[WARP]];
__attribute__((intel_reqd_sub_group_size(8))) kernel void together(global uint *data)
{
    data[get_global_id(0)] = sub_group_ballot(sub_group_shuffle(data[get_global_id(0)], 1) > 5).x;
}

// With an atomic they might wait, so each has a mask of its own.
// APART: activemask.b32 [[WARP:%r[0-9]+]];
// APART: and.b32 [[OWN:%r[0-9]+]], [[WARP]],
// APART: bar.warp.sync [[OWN]];
__attribute__((intel_reqd_sub_group_size(8))) kernel void apart(global uint *data)
{
    data[1 + get_global_id(0)] = sub_group_shuffle(atomic_inc(data), 1);
}
