// RUN: CHECK vector -t x86-64-v4 -l 1 -g 16 -x
// RUN: CHECK vector -t x86-64-v4 -l 4 -g 4 -x
// Small groups share a vector, and their barriers go.

// CHECK: define void @weft_work_item.vector
// CHECK-NOT: call void @__weft_barrier
// CHECK: fdiv <16 x float>
// CHECK-NOT: call void @__weft_barrier
kernel void k(global float *out)
{
    local float tile[4];
    size_t me = get_local_id(0), id = get_group_id(0) * get_local_size(0) + me;
    out[id] += 1;
    tile[me] = out[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = tile[get_local_size(0) - 1 - me] * tile[me] / out[id];
}
