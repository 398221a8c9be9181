// RUN: SMALL output -t sm_90 -b -DWORDS=1024
// RUN: LARGE output -t sm_90 -b -DWORDS=20000
// Local variables beyond what PTX can declare move to dynamic shared memory.

// SMALL: .shared {{.*}}[4096]
// LARGE: .extern .shared {{.*}}weft_shared
// LARGE-NOT: [80000]
kernel void k(global int *data)
{
    local int tile[WORDS];
    tile[data[0]] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[1] = tile[data[2]];
}
