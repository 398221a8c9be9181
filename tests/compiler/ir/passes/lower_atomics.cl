// RUN: CHECK inlined -t sm_90 -b -cl-std=CL3.0
kernel void k(global int *plain, global atomic_uint *shared, local atomic_int *near, memory_order order)
{
    // CHECK: atomicrmw max ptr addrspace(1) {{.*}} syncscope("device") monotonic
    atomic_max(plain, 3);
    // CHECK: atomicrmw umax ptr addrspace(1) {{.*}} syncscope("block") release
    atomic_fetch_max_explicit(shared, 3, memory_order_release, memory_scope_work_group);
    // CHECK: atomicrmw add ptr addrspace(3) {{.*}} syncscope("block") seq_cst
    atomic_fetch_add(near, 1);
    // CHECK: store atomic i32 5, {{.*}} syncscope("device") seq_cst
    atomic_store_explicit(shared, 5, order);
    // CHECK: cmpxchg {{.*}} i32 1, i32 2 acq_rel acquire
    uint expected = 1;
    atomic_compare_exchange_strong_explicit(shared, &expected, 2, memory_order_release, memory_order_acquire,
                                            memory_scope_all_devices);
    // CHECK: fence syncscope("block") acquire
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
    // CHECK-NOT: {{fence |__weft_atomic}}
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_relaxed, memory_scope_device);
}
