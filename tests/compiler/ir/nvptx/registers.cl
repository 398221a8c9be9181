// RUN: USUAL output -t sm_90 -l 64
// RUN: ANY_BLOCK output -t sm_90 -l 64 -a 8 -k items
// RUN: OWN_BLOCK output -t sm_90 -l 64 -a 8 -k groups
// RUN: FEWER output -t sm_90 -l 64 -a 64 -k groups
// The tuning flag for more registers bounds the block, by the group's size if the kernel can observe it. A first
// variant states no block, because the assembler would then spend registers on it.

// USUAL-NOT: {{.minnctapersm|.reqntid}}
// ANY_BLOCK: .maxntid 256
// ANY_BLOCK: .minnctapersm 1
kernel void items(global int *out)
{
    out[get_global_id(0)] = 1;
}

// FEWER: .maxnreg 32
// OWN_BLOCK: .reqntid 64, 1, 1
// OWN_BLOCK-NOT: .maxntid
// OWN_BLOCK: .minnctapersm 1
kernel void groups(global int *out)
{
    out[get_global_id(0)] = get_local_id(0);
}
