// RUN: APART prepared -t sm_90 -x
// RUN: UNKNOWN prepared -t sm_90
// Only what the launch proves gives scopes. The barrier gets none, so nothing crosses it.

// APART: load float, {{.*}} !alias.scope [[IN:![0-9]+]], !noalias [[OUT:![0-9]+]]
// APART: store float {{.*}} !alias.scope [[OUT]], !noalias [[IN]]
// APART: call void @__weft_barrier(){{( #[0-9]+)?$}}
// APART: load float

// UNKNOWN-COUNT-3: load float, ptr addrspace(1) %{{[0-9a-z]+}}, align 4{{$}}
kernel void k(global float *out, global float *in)
{
    out[0] = *in;
    out[1] = *in;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[2] = *in;
}
