// RUN: AGREED output -t x86-64-v4 -e facts -l 64 -w 16 -x -k agreed
// RUN: UNSURE output -t x86-64-v4 -e facts -l 64 -w 16 -x -k unsure
// Where all vectors pause in the same places, none needs to remember where to resume.

// AGREED: state 0 + 0 per vector
kernel void agreed(global int *data, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        data[get_global_id(0)] += round;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// UNSURE: state {{[1-9][0-9]*}} + 0 per vector
kernel void unsure(global int *data, global int *rounds)
{
    for (int round = 0; round < *rounds; round++) {
        data[get_global_id(0)] += round;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
