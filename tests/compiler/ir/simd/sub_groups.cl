// RUN: CHECK final -t x86-64-v4 -l 64 -x -b -cl-std=CL3.0 -k k
// RUN: WIDE final -t x86-64-v4 -l 64 -x -b -cl-std=CL3.0 -k wide
// RUN: BLOCK final -t x86-64-v4 -l 64 -x -k block

// A shuffle with a constant pattern is one permutation.
// CHECK: shufflevector <16 x i32> {{.*}}, <16 x i32> <i32 1, i32 0, i32 3, i32 2,
kernel void k(global int *data)
{
    data[get_global_id(0)] = sub_group_shuffle_xor(data[get_global_id(0)], 1);
}

// With indices that only the run knows, a sub-group of two registers needs four permutations.
// WIDE-COUNT-4: call <16 x i32> @llvm.x86.avx512.permvar.si.512
// WIDE-NOT: extractelement
__attribute__((intel_reqd_sub_group_size(32))) kernel void wide(global uint *data)
{
    uint x = data[get_global_id(0)];
    data[get_global_id(0)] = sub_group_shuffle(x, x);
}

// Each row of a block is one vector access.
// BLOCK-COUNT-2: load <16 x i32>
// BLOCK-COUNT-2: store <16 x i32>
__attribute__((intel_reqd_sub_group_size(16))) kernel void block(global uint *from, global uint *to)
{
    size_t start = 32 * get_sub_group_id();
    intel_sub_group_block_write2(to + start, intel_sub_group_block_read2(from + start));
}
