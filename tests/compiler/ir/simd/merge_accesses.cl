// RUN: APART normal -t x86-64-v4 -l 64 -w 16 -x
// RUN: ALIASED normal -t x86-64-v4 -l 64 -w 16
// Neighbouring loads become one, but do not cross a store that may reach them.

// APART: load <3 x float>
// APART-NOT: load float

// ALIASED: load <2 x float>
// ALIASED: store float
// ALIASED: load float
kernel void k(global float *out, global const float *points)
{
    int id = get_global_id(0);
    out[2 * id] = points[3 * id] * points[3 * id + 1];
    out[2 * id + 200] = points[3 * id + 2];
}
