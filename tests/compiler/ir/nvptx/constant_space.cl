// RUN: CHECK output -t sm_90
// Constant arguments and tables are read from global memory, by the read-only path.

// CHECK-NOT: .const
// CHECK-COUNT-2: ld.global.nc
// CHECK-NOT: .const
constant int table[4] = {3, 1, 4, 1};

kernel void k(constant int *in, global int *out)
{
    out[0] = table[in[get_global_id(0)]];
}
