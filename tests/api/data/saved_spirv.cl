/* The source of the saved binaries format-N-spirv-*.bin, which Clang compiled to SPIR-V with -cl-std=CL2.0 -O0. */
kernel void count(global atomic_int *totals)
{
    local int shared[8];
    int i = get_local_id(0);

    shared[i] = popcount(i) + work_group_reduce_add(1);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&totals[i % 2], shared[7 - i], memory_order_relaxed);
}
