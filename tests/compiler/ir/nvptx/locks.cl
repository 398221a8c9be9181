// RUN: CHECK output -t sm_70 -b -cl-std=CL3.0 -k leaves_early
// RUN: CHECK output -t sm_70 -b -cl-std=CL3.0 -k skips_round
// Whichever way the holder of a lock takes, it releases the lock before it waits for the other lanes.

// CHECK: atom{{.*}}cas
// CHECK-NOT: .sync
// CHECK: atom{{.*}}{{exch|and}}
// CHECK-NOT: .sync
// CHECK: atom{{.*}}{{exch|and}}
// CHECK: vote.sync.ballot
// CHECK: shfl.sync
kernel void leaves_early(volatile global uint *data)
{
    while (atomic_cmpxchg(data, 0, 1))
        ;
    uint left = data[1];
    if (!left) {
        data[2] = atomic_and(data, 0);
        return;
    }
    data[1] = left - 1;
    data[3] = atomic_xchg(data, 0);
    data[4 + get_global_id(0)] = sub_group_shuffle(left, 1);
}

kernel void skips_round(volatile global uint *data, int rounds)
{
#pragma nounroll
    for (int i = 0; i < rounds; i++) {
        while (atomic_cmpxchg(data, 0, 1))
            ;
        uint left = data[1];
        if (!left) {
            data[2] = atomic_and(data, 0);
            continue;
        }
        data[1] = left - 1;
        data[3] = atomic_xchg(data, 0);
        data[4 + get_global_id(0)] = sub_group_shuffle(left, 1);
    }
}
