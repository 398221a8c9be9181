// RUN: CHECK scalar -t x86-64-v4 -l 64 -w 16 -x
// RUN: FACTS output -t x86-64-v4 -e facts -l 64 -w 16 -x
// Variables start on lines of their own, and the arguments follow at a multiple of 128.

// CHECK-NOT: addrspace(3) global
// CHECK-DAG: getelementptr i8, ptr addrspace(3) %{{[0-9]+}}, i64 128
// CHECK-DAG: getelementptr i8, ptr addrspace(3) %{{[0-9]+}}, i64 256
// FACTS: local 256,
kernel void k(global int *out, local int *given, int n)
{
    local int first[17], second[20];
    first[n] = second[n] = given[n] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = first[1] + second[1] + given[1];
}
