// RUN: UNUSED output -t sm_90 -b -cl-std=CL3.0 -k unused
// RUN: MERGED output -t sm_90 -b -cl-std=CL3.0 -k unused -a 16
// RUN: FENCED output -t sm_90 -b -cl-std=CL3.0 -k fenced
// An atomic becomes a reduction unless its result is used or it may have to pair with a fence.

// UNUSED: red.relaxed.gpu.global.add.u32
// UNUSED: red.relaxed.gpu.global.min.s64
// UNUSED: atom{{.*}}max.u32
// MERGED: match.any.sync.b64 {{.*}} redux.sync.add.u32 {{.*}} @first red.relaxed.gpu.global.add.u32
// MERGED-NOT: match.any
kernel void unused(global uint *counts, global long *least, uint step)
{
    atomic_sub(&counts[get_global_id(0)], step);
    atom_min(least, (long)step);
    counts[1] = atomic_max(counts, step);
}

// FENCED-NOT: red.
// FENCED: atom{{.*}}add
kernel void fenced(global atomic_uint *count)
{
    atomic_fetch_add_explicit(count, 1, memory_order_acquire, memory_scope_device);
}
