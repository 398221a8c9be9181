// RUN: ALONE scalar -t x86-64-v4 -l 1 -x
// RUN: PAIR scalar -t x86-64-v4 -l 2 -x
// A group of one work-item needs no barrier and no local memory.

// ALONE: define void @weft_work_item
// ALONE-NOT: {{__weft_barrier|addrspace\(3\)}}
// ALONE: ret void
// PAIR: store float {{.*}} addrspace(3)
// PAIR-NEXT: call void @__weft_barrier
kernel void k(global float *out)
{
    local float tile[2];
    tile[get_local_id(0)] = out[get_global_id(0)] + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[0];
}
