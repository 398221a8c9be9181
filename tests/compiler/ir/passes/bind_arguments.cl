// RUN: CHECK prepared -t sm_90
// Scalars and pointers are loaded from the block; a structure that is only read is not copied.

// CHECK: define void @weft_work_item(ptr noalias readonly align 128 dereferenceable({{[0-9]+}}) %block)
// CHECK-NOT: alloca
// CHECK: load ptr addrspace(1), ptr {{.*}} !invariant.load
// CHECK: load i32, ptr {{.*}} !invariant.load
struct pair {
    int first, second;
};

kernel void k(global int *out, int number, struct pair pair)
{
    *out = number + pair.second;
}
