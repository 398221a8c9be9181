// RUN: NEON assembly -k exchange -t neoverse-n1 -l 4 -x -b -cl-std=CL3.0
// RUN: SVE assembly -k exchange -t neoverse-v1 -l 8 -x -b -cl-std=CL3.0
// RUN: PAIRS assembly -k pairs -t neoverse-v1 -l 8 -w 8 -x
// A permutation is a table look-up, or an instruction of its own if it has a usual pattern.

// NEON: tbl v{{[0-9]+}}.16b
// SVE: tbl z{{[0-9]+}}.s
kernel void exchange(global int *p, global const uint *lanes)
{
    size_t i = get_global_id(0);
    p[i] = sub_group_shuffle(p[i], lanes[i]);
}

// PAIRS-DAG: uzp1 z{{[0-9]+}}.s
// PAIRS-DAG: uzp2 z{{[0-9]+}}.s
kernel void pairs(global float *out, global const float *in)
{
    size_t i = get_global_id(0);
    out[i] = in[2 * i] * in[2 * i + 1];
}
