// RUN: SIGNED vector -t x86-64-v4 -l 64 -w 16 -x -k with_sign
// RUN: UNSIGNED vector -t x86-64-v4 -w 16 -k may_wrap
// A signed index cannot wrap. An unsigned one into a buffer of any size is contiguous behind a test, and gathered otherwise.

// SIGNED-NOT: gather
// SIGNED: load <16 x float>
// SIGNED-NOT: gather
kernel void with_sign(global float *out, global const float *in, int shift)
{
    int id = get_global_id(0);
    out[id] = in[id + shift];
}

// UNSIGNED: br i1
// UNSIGNED-DAG: load <16 x float>
// UNSIGNED-DAG: call <16 x float> @llvm.masked.gather
kernel void may_wrap(global float *out, global const float *in, uint shift)
{
    out[get_global_id(0)] = in[(uint)get_global_id(0) + shift];
}
