// RUN: CHECK final -t x86-64-v4 -l 64 -x -b -cl-std=CL3.0
// A shuffle with a constant pattern is one permutation.

// CHECK: shufflevector <16 x i32> {{.*}}, <16 x i32> <i32 1, i32 0, i32 3, i32 2,
kernel void k(global int *data)
{
    data[get_global_id(0)] = sub_group_shuffle_xor(data[get_global_id(0)], 1);
}
