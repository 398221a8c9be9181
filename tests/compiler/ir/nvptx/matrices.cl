// RUN: NEW output -t sm_90 -l 32
// RUN: TURING output -t sm_75 -l 32
// RUN: VOLTA output -t sm_70 -l 32
// Each chip uses the matrix instructions that it has, and shuffles for the other types.
#include <weft_cooperative_matrix.h>

// NEW-LABEL: .entry
// NEW-COUNT-2: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// TURING-LABEL: .entry
// TURING-NOT: mma
// TURING: shfl.sync
// VOLTA-NOT: {{mma|ldmatrix}}
kernel void bfloat16(global ushort *in, global float *out)
{
    weft_coop_mat_acc_float sum = {0};
    sum = weft_coop_mat_mul_add(weft_coop_mat_load_a(in, 0, 16), weft_coop_mat_load_b(in, 1, 16), sum);
    weft_coop_mat_store(out, sum, 0, 16);
}

// NEW-LABEL: .entry
// NEW-COUNT-2: mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32
// TURING-LABEL: .entry
// TURING-COUNT-8: mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32
kernel void bytes(global char *a, global uchar *b, global int *out)
{
    weft_coop_mat_acc_int sum = {0};
    sum = weft_coop_mat_mul_add(weft_coop_mat_load_a(a, 0, 32), weft_coop_mat_load_b(b, 1, 32), sum);
    weft_coop_mat_store(out, sum, 0, 16);
}

// NEW-LABEL: .entry
// NEW: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// NEW: ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16
// NEW-COUNT-2: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// TURING-LABEL: .entry
// TURING-COUNT-2: ldmatrix
// TURING-COUNT-4: mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32
kernel void halves(local half *in, global float *out)
{
    weft_coop_mat_acc_float sum = {0};
    sum = weft_coop_mat_mul_add(weft_coop_mat_load_a(in, 0, 16), weft_coop_mat_load_b(in, 0, 16), sum);
    weft_coop_mat_store(out, sum, 0, 16);
}
