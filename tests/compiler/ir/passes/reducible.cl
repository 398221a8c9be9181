// RUN: CHECK optimised -t sm_90
// A loop with two entries gets a header that chooses between them.

// CHECK: {{^}}irr.guard
kernel void k(volatile global int *p, int n)
{
    if (n > 5)
        goto middle;
top:
    p[get_local_id(0)] = n;
    barrier(CLK_GLOBAL_MEM_FENCE);
middle:
    n = p[0];
    if (n)
        goto top;
}
