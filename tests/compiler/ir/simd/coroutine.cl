// RUN: CHECK final -t x86-64-v4 -l 64 -w 16 -x
// RUN: FACTS output -t x86-64-v4 -e facts -l 64 -w 16 -x
// A large variable lives in the worker's state, not on its stack.

// CHECK-NOT: alloca [{{[0-9]{6,} }}x i8]
// FACTS: state {{640000|2560000}} + 0 per vector
kernel void k(global int *data, int n)
{
    int cells[10000];
    cells[n] = data[get_global_id(0)];
    data[get_global_id(0)] = cells[n / 2];
}
