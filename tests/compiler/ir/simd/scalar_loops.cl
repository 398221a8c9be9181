// RUN: WIDE normal -t x86-64-v4 -l 64 -x -k with_barrier
// RUN: NARROW output -e facts -t x86-64-v4 -l 64 -x -k alone
// A loop that is best at width 1 runs lane by lane, unless it is all that the kernel does.

// WIDE: call void @weft_work_item.{{.*}}(
// WIDE: call void @__weft_barrier
// WIDE: "weft-scalarised"
// NARROW: alone: width 1,
static float walk(global const int *starts, global const float *values)
{
    float sum = 0;
    for (int j = starts[get_global_id(0)]; j < starts[get_global_id(0) + 1]; j++)
        sum += values[j];
    return sum;
}

kernel void with_barrier(global float *out, global const int *starts, global const float *values)
{
    local float sums[64];
    sums[get_local_id(0)] = walk(starts, values);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sums[63 - get_local_id(0)];
}

kernel void alone(global float *out, global const int *starts, global const float *values)
{
    out[get_global_id(0)] = walk(starts, values);
}
