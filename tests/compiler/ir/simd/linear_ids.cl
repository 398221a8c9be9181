// RUN: CHECK normal -t x86-64-v4 -l 6,5 -b -cl-std=CL3.0
// With sub-groups, local ids come from the lane and the number of the sub-group.

// CHECK-NOT: call {{.*}} @__weft_local_id
// CHECK-DAG: call {{.*}} @__weft_lane()
// CHECK-DAG: call {{.*}} @__weft_sub_group_id()
// CHECK: udiv {{.*}}, 6
// CHECK-NOT: call {{.*}} @__weft_local_id
kernel void k(global int *out)
{
    out[get_local_id(1)] = sub_group_broadcast(*out, 0);
}
