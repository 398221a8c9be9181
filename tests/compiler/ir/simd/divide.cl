// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x -k k
// RUN: INDEX vector -t x86-64-v4 -l 64 -w 16 -x -k index
// Vectors of integers are divided in floating point.

// CHECK-NOT: sdiv <
// CHECK: fdiv {{.*}}<16 x {{float|double}}>
// CHECK-NOT: sdiv <
kernel void k(global int *data, global const int *divisors)
{
    data[get_global_id(0)] /= divisors[get_global_id(0)];
}

// An index of 64 bits is divided in 32 if it fits, and a uniform divisor is inverted once.
// INDEX-DAG: sitofp <16 x i32> {{.*}} to <16 x double>
// INDEX-DAG: fdiv double 1.0
kernel void index(global long *out, long step, long divisor)
{
    out[get_global_id(0)] = (long)get_global_id(0) * step / divisor;
}
