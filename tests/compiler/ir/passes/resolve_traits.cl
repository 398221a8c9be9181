// RUN: CHECK inlined -t sm_90 -b -cl-std=CL3.0
// The width is a constant, and a ballot is not taken for a pure function.

// CHECK: declare {{.*}}i64 @__weft_ballot({{.*}}) [[BALLOT:#[0-9]+]]
// CHECK: store i32 32,
// CHECK: attributes [[BALLOT]] = { convergent {{.*}}memory(inaccessiblemem: readwrite)
kernel void k(global uint *data)
{
    data[0] = get_max_sub_group_size();
    data[1] = sub_group_any(data[2]);
}
