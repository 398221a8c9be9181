// RUN: KEPT vector -t x86-64-v4 -l 16 -x -k kept
// RUN: BROADCAST final -t x86-64-v4 -l 16 -x -k broadcast
// RUN: COPY final -t x86-64-v4 -l 16 -x -k copy
// A load stays outside the branch that shuffles it, and a broadcast of what was just loaded reads one element.

// KEPT-NOT: llvm.masked.load
// KEPT: load <16 x i32>
kernel void kept(global int *out, global const int *in, int n)
{
    int id = get_sub_group_local_id(), x = in[id];
    if (id < n)
        out[id] = sub_group_shuffle(x, 15 - id);
}

// BROADCAST-NOT: load <16 x
// BROADCAST: store <16 x
kernel void broadcast(global int *out, global const int *in)
{
    int id = get_sub_group_local_id(), x = in[id];
    out[id] = id * sub_group_broadcast(x, 3) + sub_group_broadcast(x, 5);
}

// A computed value whose lanes are broadcast many times is stored once, and each broadcast is a load.
// COPY-COUNT-4: load volatile i32
kernel void copy(global int *out, global const int *in)
{
    int id = get_sub_group_local_id(), x = in[id] ^ id;
    out[id] = (id * sub_group_broadcast(x, 3) ^ sub_group_broadcast(x, 5)) * sub_group_broadcast(x, 7) +
              sub_group_broadcast(x, 1);
}
