// RUN: AFTER output -t sm_90 -b -cl-std=CL3.0 -k after_loop
// RUN: BRANCH output -t sm_90 -b -cl-std=CL3.0 -k under_branch
// RUN: ARM output -t sm_90 -b -cl-std=CL3.0 -k in_leaving_arm
// RUN: EITHER output -t sm_90 -b -cl-std=CL3.0 -k after_either_test
// RUN: LOCK output -t sm_70 -b -cl-std=CL3.0 -k after_lock
// RUN: SWITCH output -t sm_90 -b -cl-std=CL3.0 -k in_case
// The active lanes are read once, before the lanes part. Every other mask comes from a ballot.

// AFTER: activemask.b32 [[LANES:%r[0-9]+]];
// AFTER: atom{{.*}}cas
// AFTER-NOT: activemask
// AFTER: bar.warp.sync [[LANES]];
// AFTER: shfl.sync{{.*}}, [[LANES]];
kernel void after_loop(global uint *data)
{
    uint old;
    do
        old = atomic_or(data, 0);
    while (atomic_cmpxchg(data, old, old + 1) != old);
    data[1 + get_global_id(0)] = sub_group_shuffle(old, 1);
}

// BRANCH: activemask.b32 [[ALL:%r[0-9]+]];
// BRANCH: atom{{.*}}cas
// BRANCH: vote.sync.ballot.b32 [[SOME:%r[0-9]+]], {{.*}}, [[ALL]];
// BRANCH-NOT: activemask
// BRANCH: shfl.sync{{.*}}, [[SOME]];
kernel void under_branch(global uint *data)
{
    uint old;
    do
        old = atomic_or(data, 0);
    while (atomic_cmpxchg(data, old, old + 1) != old);
    if (old & 1)
        data[1 + get_global_id(0)] = sub_group_shuffle(old, 1);
}

// The lanes that leave in one round are found by a ballot among the lanes of that round.
// ARM: activemask.b32 [[ROUND:%r[0-9]+]];
// ARM-DAG: vote.sync.ballot.b32 [[ROUND]], {{.*}}, [[ROUND]];
// ARM-DAG: bar.warp.sync [[LEAVING:%r[0-9]+]];
// ARM-DAG: vote.sync.ballot.b32 [[LEAVING]], {{.*}}, [[ROUND]];
kernel void in_leaving_arm(global uint *data)
{
    for (int i = 0;; i++)
        if (data[i] == get_global_id(0)) {
            data[100 + i] = sub_group_ballot(1).x;
            break;
        }
}

// Lanes that come by either test meet before the branch to the shuffle.
// EITHER: activemask.b32 [[ALL:%r[0-9]+]];
// EITHER: atom{{.*}}add
// EITHER: vote.sync.ballot.b32 [[SOME:%r[0-9]+]], {{.*}}, [[ALL]];
// EITHER-NOT: activemask
// EITHER: shfl.sync{{.*}}, [[SOME]];
kernel void after_either_test(global uint *data)
{
    uint id = get_global_id(0);
    if (id & 1 || atomic_add(data, id) > 5)
        data[1 + id] = sub_group_shuffle(id, 1);
}

// The holder of a lock releases it before it waits for the other lanes.
// LOCK: atom{{.*}}cas
// LOCK-NOT: .sync
// LOCK: atom{{.*}}exch
// LOCK: vote.sync.ballot
kernel void after_lock(volatile global uint *data, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        while (atomic_cmpxchg(data, 0, 1))
            ;
        uint count = data[1]++;
        atomic_xchg(data, 0);
        if (count & 1)
            data[2 + get_global_id(0)] = sub_group_shuffle(count, 1);
    }
}

// SWITCH: activemask.b32 [[ALL:%r[0-9]+]];
// SWITCH: setp.eq.b32 [[IS_CASE:%p[0-9]+]], {{.*}}, 7;
// SWITCH: vote.sync.ballot.b32 [[SOME:%r[0-9]+]], [[IS_CASE]], [[ALL]];
// SWITCH: shfl.sync{{.*}}, [[SOME]];
kernel void in_case(global uint *data)
{
    uint id = get_global_id(0);
    switch (data[id]) {
    case 3: atomic_inc(data); break;
    case 7: data[id] = sub_group_shuffle(id, 1); break;
    case 9: atomic_or(data, id); break;
    }
}
