// RUN: FEW vector -t x86-64-v4 -l 64 -w 16 -x -k few
// RUN: WHOLE vector -t x86-64-v4 -l 64 -w 16 -x -k whole
// RUN: BOUND vector -t x86-64-v4 -l 64 -w 16 -x -k bound
// Scalar code tests an id against a bound, and a constant bound gives a constant mask.

// FEW-NOT: gather
// FEW-COUNT-2: load i32, ptr addrspace(1)
// FEW-NOT: load i32, ptr addrspace(1)
kernel void few(global int *out, global const int *in)
{
    if (get_local_id(0) < 2)
        out[get_global_id(0)] = in[100 * get_local_id(0)];
}

// WHOLE-NOT: masked
// WHOLE: store <16 x i32>
// WHOLE-NOT: masked
kernel void whole(global int *out)
{
    if (get_local_id(0) < 32)
        out[get_global_id(0)] = 1;
}

// BOUND-NOT: bitcast <16 x i1>
// BOUND: store <16 x i32>
// BOUND: call void @llvm.masked.store
kernel void bound(global int *out, int count)
{
    if ((int)get_global_id(0) < count)
        out[get_global_id(0)] = 1;
}
