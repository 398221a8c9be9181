// RUN: CHECK output -t sm_90
// The load that decides the exit is volatile in the loop that polls, and only there.

// CHECK-LABEL: .entry
// CHECK-NOT: ld.volatile
// CHECK: ret;
kernel void computes(global int *out, int i, int j)
{
    int seen[2] = {-1, -1};
    while (seen[i] != 1)
        seen[j] = out[seen[i] + 1];
}

// CHECK-LABEL: .entry
// CHECK: ld.volatile.global.b32
// CHECK: ld.volatile.b32
kernel void polls(volatile global int *flag, int i, int j)
{
    int seen[2] = {-1, -1};
    while (seen[i] != 1)
        seen[j] = *flag;
}
