// RUN: CHECK normal -t x86-64-v4 -l 64 -w 16 -x
// No copy of a structure is left as a call.

// CHECK-NOT: call void @llvm.mem
// CHECK: store {{.*}} ptr addrspace(1)
// CHECK-NOT: call void @llvm.mem
struct record {
    int cells[100];
};

kernel void k(global struct record *out, global const struct record *in)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}
