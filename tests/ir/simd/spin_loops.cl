// RUN: WAITS scalar -t x86-64-v4 -l 64 -k waits
// RUN: COUNTS scalar -t x86-64-v4 -l 64 -k counts
// A loop that waits yields; one that draws numbers from a counter does not.

// WAITS: cmpxchg
// WAITS: call void @__weft_yield()
kernel void waits(global int *lock)
{
    while (atomic_cmpxchg(lock, 0, 1))
        ;
}

// COUNTS: atomicrmw add
// COUNTS-NOT: __weft_yield
kernel void counts(global int *next, global int *out)
{
    for (int job; (job = atomic_inc(next)) < 1000;)
        out[job] = 1;
}
