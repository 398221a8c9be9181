// RUN: NARROW output -t sm_90 -k no_flag
// RUN: WIDE output -t sm_90 -k counter
// RUN: WIDE output -t sm_90 -k volatile_flag
// RUN: WIDE output -t sm_90 -k plain_flag
// RUN: WIDE output -t sm_90 -k flag_in_function
// RUN: WIDE output -t sm_90 -b -cl-std=CL3.0 -k asked_for
// A fence of OpenCL C 1.x has the scope of the device only if another group may read a flag.

// NARROW: red.relaxed.gpu.global.add
// NARROW: fence.acq_rel.cta
// WIDE: fence.acq_rel.gpu
kernel void no_flag(global const int *places, global int *sums, global float *totals)
{
    atomic_add(&sums[places[get_global_id(0)]], 3);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    totals[get_global_id(0)] += 2;
}

kernel void counter(global int *parts, global int *count, global int *out)
{
    parts[get_group_id(0)] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[get_group_id(0)] = atomic_inc(count);
}

kernel void volatile_flag(global volatile int *flag, global int *out)
{
    while (!*flag)
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    *out = 1;
}

kernel void plain_flag(global float *done, global int *out)
{
    out[get_global_id(0)] = done[0] + 1 > 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    done[get_global_id(0)] = 1;
}

__attribute__((noinline)) int peek(global int *flag, int i)
{
    return flag[i];
}

kernel void flag_in_function(global int *done, global int *out)
{
    out[get_global_id(0)] = peek(done, out == done) + peek(done, get_group_id(0));
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    done[get_global_id(0)] = 1;
}

#if __OPENCL_C_VERSION__ >= 200
kernel void asked_for(global int *data, global int *done)
{
    *data = 1;
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
    *done = 1;
}
#endif
