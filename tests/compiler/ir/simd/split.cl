// RUN: LOADED output -t x86-64-v4 -e facts -l 64 -w 16 -x -k loaded
// RUN: CHEAP output -t x86-64-v4 -e facts -l 64 -w 16 -x -k cheap
// What was loaded is saved across a barrier, in 128 bytes for each of 4 vectors; an id is computed again.

// LOADED: state 512 + 0 per vector
kernel void loaded(global int *data)
{
    int x = data[get_global_id(0) + 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[get_global_id(0)] = x;
}

// CHEAP: state 0 + 0 per vector
kernel void cheap(global int *data)
{
    int id = get_global_id(0);
    data[id + 1] = id;
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[id] = 2 * id;
}
