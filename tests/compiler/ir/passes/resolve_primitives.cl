// RUN: CHECK prepared -t sm_90 -b -cl-std=CL3.0
// Three sub-groups need four slots of scratch memory, and the global size is a plain load.

// CHECK: @weft_group_scratch = internal addrspace(3) global [4 x i64]
// CHECK: load i64, ptr %block, {{.*}}!invariant.load
// CHECK-NOT: {{__weft_header|__weft_group_scratch}}
kernel __attribute__((reqd_work_group_size(96, 1, 1))) void k(global int *data)
{
    *data = work_group_reduce_add((int)get_global_size(0));
}
