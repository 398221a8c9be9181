// RUN: ODD output -t sm_90 -p -k odd_size
// RUN: EVEN output -t sm_90 -p -k even_size
// A word in an array of structures is read in halves if every second structure leaves it misaligned.

struct odd { ushort scale; uchar bits[20]; };
struct even { ushort scale[2]; uchar bits[20]; };

// ODD-COUNT-2: ld.global.{{[bu]}}16
kernel void odd_size(global struct odd *blocks, global uint *out)
{
    out[get_global_id(0)] = *(global uint *)blocks[get_global_id(0)].bits;
}

// EVEN-NOT: ld.global.{{[bu]}}16
// EVEN: ld.global.b32
kernel void even_size(global struct even *blocks, global uint *out)
{
    out[get_global_id(0)] = *(global uint *)blocks[get_global_id(0)].bits;
}
