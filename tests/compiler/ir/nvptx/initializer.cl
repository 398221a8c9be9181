// RUN: CHECK output -t sm_90 -b -cl-std=CLC++2021 -k __initializer
// A constructor reads constants that the same launch has just stored, so not by the read-only path.

// CHECK: ld.volatile.global
// CHECK-NOT: ld.global.nc
constant int table[] = {7, 8, 9};

struct cursor {
    constant int *at;
    int first;
    cursor(int index) : at(table + index), first(*at) {}
};

volatile int start = 1;
cursor shared(start);

kernel void k(global int *out)
{
    *out = shared.first + *shared.at;
}
