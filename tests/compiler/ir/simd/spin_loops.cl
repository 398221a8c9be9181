// RUN: YIELDS scalar -t x86-64-v4 -l 64 -x -k waits
// RUN: YIELDS scalar -t x86-64-v4 -l 64 -x -k counts_to_lock
// RUN: YIELDS scalar -t x86-64-v4 -l 64 -x -k swaps_to_lock
// RUN: WIDE vector -t x86-64-v4 -l 64 -x -k adds_floats
// RUN: WIDE vector -t x86-64-v4 -l 64 -x -k adds_floats_after_loading
// RUN: WIDE,SCALARISED vector -t x86-64-v4 -l 64 -x -k adds_floats_after_one_try
// RUN: WIDE,SCALARISED vector -t x86-64-v4 -l 64 -x -k lowers_minimum
// RUN: WIDE vector -t x86-64-v4 -l 64 -x -k adds_along_list
// RUN: WIDE vector -t x86-64-v4 -l 64 -x -k draws_jobs
// RUN: WIDE vector -t x86-64-v4 -l 64 -x -k draws_jobs_for_group
// RUN: WIDE vector -t x86-64-v4 -l 64 -x -k fills_histogram
// RUN: WIDE vector -t x86-64-v4 -l 64 -x -k probes_table
// A loop that may wait yields before each attempt. One that is sure to end keeps the kernel's width.

// YIELDS: call void @__weft_yield()
// YIELDS-NEXT: {{cmpxchg|atomicrmw add|load volatile}}

// WIDE-NOT: __weft_yield
// WIDE: define void @weft_work_item.vector
// WIDE-NOT: __weft_yield
// SCALARISED: "weft-scalarised"

kernel void waits(global int *lock)
{
    while (atomic_cmpxchg(lock, 0, 1))
        ;
}

kernel void counts_to_lock(global int *lock)
{
    while (atomic_inc(lock) >= 3)
        atomic_dec(lock);
}

kernel void swaps_to_lock(volatile global int *lock)
{
    int open;
    do
        open = *lock & ~1;
    while (atomic_cmpxchg(lock, open, open | 1) != open);
}

__attribute__((noinline)) void add(volatile global float *sum, float value)
{
    uint found = as_uint(*sum), expected;
    do {
        expected = found;
        found = atomic_cmpxchg((volatile global uint *)sum, expected, as_uint(as_float(expected) + value));
    } while (found != expected);
}

kernel void adds_floats(global float *sums, global const int *bins, global const float *values)
{
    add(sums + bins[get_global_id(0)], values[get_global_id(0)]);
}

kernel void adds_floats_after_loading(volatile global float *sum, global const float *values)
{
    float old;
    do
        old = *sum;
    while (atomic_cmpxchg((volatile global int *)sum, as_int(old), as_int(old + values[get_global_id(0)])) !=
           as_int(old));
}

kernel void adds_floats_after_one_try(volatile global int *sum, global const float *values)
{
    float value = values[get_global_id(0)];
    int expected = 0, found = atomic_cmpxchg(sum, expected, as_int(value));
    if (found == expected)
        return;
    do {
        expected = found;
        found = atomic_cmpxchg(sum, expected, as_int(as_float(expected) + value));
    } while (found != expected);
}

kernel void lowers_minimum(volatile global int *least, global const float *values)
{
    float value = values[get_global_id(0)];
    for (int old = *least; value < as_float(old);) {
        int found = atomic_cmpxchg(least, old, as_int(value));
        if (found == old)
            break;
        old = found;
    }
}

kernel void adds_along_list(global float *sums, global const int *next)
{
    for (int node = get_global_id(0); node >= 0; node = next[node])
        add(sums + node, 1);
}

kernel void draws_jobs(global int *next, global int *out)
{
    for (int job; (job = atomic_inc(next)) < 1000;)
        out[job] = 1;
}

kernel void draws_jobs_for_group(global int *next, global int *out)
{
    local int job;
    for (;;) {
        if (get_local_id(0) == 0)
            job = atomic_inc(next);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (job >= 1000)
            return;
        out[job * 64 + get_local_id(0)] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void fills_histogram(global int *bins, global const uchar *in, global const int *size, global int *ranks)
{
    for (int i = get_global_id(0); i < *size; i += get_global_size(0))
        ranks[i] = atomic_inc(bins + in[i]);
}

kernel void probes_table(global int *table, global const int *keys)
{
    int key = keys[get_global_id(0)];
    for (int i = 0; i < 1024 && atomic_cmpxchg(table + ((key + i) & 1023), 0, key); i++)
        ;
}
