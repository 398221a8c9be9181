// RUN: CHECK output -t sm_90
// The order of the lanes varies only in a loop that takes and releases a lock until a condition holds.

// CHECK-LABEL: .entry
// CHECK-NOT: %clock
// CHECK: ret;
kernel void counts(volatile global int *data, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        while (atomic_xchg(data, 1))
            ;
        data[1]++;
        atomic_xchg(data, 0);
    }
}

// CHECK-LABEL: .entry
// CHECK-NOT: %clock
// CHECK: ret;
kernel void locks_once(volatile global int *data)
{
    while (atomic_xchg(data, 1))
        ;
    data[1]++;
    atomic_xchg(data, 0);
}

// CHECK-LABEL: .entry
// CHECK: %clock
// CHECK: atom.global.exch.b32 [[OLD:%r[0-9]+]], [[LOCK:.*]], 1;
// CHECK: atom.global.exch.b32 [[OLD]], [[LOCK]], 1;
kernel void waits(volatile global int *data)
{
    for (bool ready = false; !ready; atomic_xchg(data, 0)) {
        while (atomic_xchg(data, 1))
            ;
        ready = data[1] == get_global_id(0);
    }
}
