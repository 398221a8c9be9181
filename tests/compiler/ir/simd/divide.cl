// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// Vectors of integers are divided in floating point.

// CHECK-NOT: sdiv <
// CHECK: fdiv {{.*}}<16 x {{float|double}}>
// CHECK-NOT: sdiv <
kernel void k(global int *data, global const int *divisors)
{
    data[get_global_id(0)] /= divisors[get_global_id(0)];
}
