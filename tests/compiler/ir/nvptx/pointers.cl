// RUN: APART output -t sm_90 -l 64 -x
// RUN: ANY output -t sm_90 -l 64
// RUN: WIDE output -t sm_90 -l 64 -x -p -w 4
// Only memory that nothing else reaches takes the read-only path. Neighbouring work-items share wide accesses.

// APART: ld.global.nc
// ANY-NOT: ld.global.nc
// WIDE: ld.global.nc.v4
// WIDE: st.global.v4
kernel void k(global const float *in, global float *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}
