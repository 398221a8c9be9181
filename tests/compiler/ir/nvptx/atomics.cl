// RUN: BLOCK output -t sm_90 -b -cl-std=CL3.0 -k with_groups
// RUN: DEVICE output -t sm_90 -b -cl-std=CL3.0 -k without_groups
// An order becomes fences. A group's scope is a block only where a group is sure to be one block.

// BLOCK: fence.acq_rel.cta
// BLOCK: atom{{.*}}exch
// BLOCK: fence.acq_rel.cta
kernel void with_groups(global atomic_int *lock, global int *out)
{
    out[get_local_id(0)] = atomic_exchange_explicit(lock, 1, memory_order_acq_rel, memory_scope_work_group);
}

// DEVICE: fence.acq_rel.gpu
// DEVICE: atom{{.*}}exch
// DEVICE: fence.acq_rel.gpu
kernel void without_groups(global atomic_int *lock, global int *out)
{
    out[get_global_id(0)] = atomic_exchange_explicit(lock, 1, memory_order_acq_rel, memory_scope_work_group);
}
