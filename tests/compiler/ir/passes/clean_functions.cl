// RUN: CHECK,NEVER linked -t sm_90 -b -cl-opt-disable
// A callee gets its own copy of a structure, and keeps no promise that would let accesses cross a barrier.

// CHECK: define internal void @{{.*}}change(ptr {{[a-z0-9 ]*}}%row, ptr addrspace(1) {{(noundef )?}}%out)
// CHECK: %row.copy = alloca %struct.row
// CHECK: call void @llvm.memcpy{{.*}}%row.copy, ptr {{.*}}%row
// NEVER-NOT: {{byval|optnone|target-cpu|target-features}}
struct row {
    int cells[8];
};

void change(struct row row, global int *restrict out)
{
    row.cells[*out] = 1;
    *out = row.cells[0];
}

kernel void k(global int *out, struct row row)
{
    change(row, out);
}
