// RUN: CHECK,LSE assembly -t neoverse-n1 -l 1 -b -cl-std=CL3.0
// RUN: CHECK,PAIRS assembly -t cortex-a72 -l 1 -b -cl-std=CL3.0
// A fence of the group needs no instruction. Wider fences, and every order of an atomic, reach the machine code.

// CHECK-NOT: dmb
// CHECK: ldar
// CHECK-NOT: dmb
// CHECK: stlr
// CHECK-NOT: dmb
// LSE: ldaddal
// PAIRS: ldaxr
// PAIRS: stlxr
// CHECK: dmb ish{{$}}
// The exchanges of OpenCL C 1.x acquire and release, since programs make locks of them.
// LSE: casal
// PAIRS: ldaxr
// PAIRS: stlxr
// CHECK: dmb ish{{$}}
kernel void publish(global atomic_int *flags, global int *data)
{
    data[0] = 1;
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group);
    data[1] = atomic_load_explicit(flags, memory_order_acquire, memory_scope_device);
    atomic_store_explicit(flags + 1, 1, memory_order_release, memory_scope_device);
    data[2] = atomic_fetch_add_explicit(flags + 2, 3, memory_order_acq_rel, memory_scope_device);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    data[3] = atomic_cmpxchg(data + 8, 0, 1);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    data[4] = data[9];
}
