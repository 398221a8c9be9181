// RUN: LOADED vector -t x86-64-v4 -l 64 -w 16 -x -k loaded
// RUN: INDEXED vector -t x86-64-v4 -l 64 -w 16 -x -k indexed
// A stride from memory is tested for 1 and 0 before a gather is used. An index from memory is not.

// LOADED-DAG: load <16 x float>
// LOADED-DAG: load float
// LOADED-DAG: @llvm.masked.gather
kernel void loaded(global float *sums, global const float *terms, global const long *strides)
{
    terms += get_global_id(0) * strides[0];
    sums[get_global_id(0)] = *terms + 1;
}

// INDEXED-NOT: load <16 x float>
// INDEXED: @llvm.masked.gather
// INDEXED-NOT: load <16 x float>
kernel void indexed(global float *sums, global const float *terms, global const long *indices)
{
    sums[get_global_id(0)] = terms[indices[get_global_id(0) + 1] * indices[0]] + 1;
}
