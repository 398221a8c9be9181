// RUN: WIDE output -t sm_90 -x -a 32
// RUN: PLAIN output -t sm_90 -x
// RUN: PLAIN output -t sm_75 -x -a 32
// Only the loads of read-only memory fetch ahead, and only where the chip can.

// WIDE: ld.global.nc.L2::256B.b32
// WIDE: ld.global.b32
// PLAIN: ld.global.nc.b32
kernel void scale(global const float *factors, global float *values)
{
    values[get_global_id(0)] *= factors[get_global_id(0)];
}
