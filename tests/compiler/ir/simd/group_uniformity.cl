// RUN: UNIFORM output -t x86-64-v4 -e facts -l 64 -w 16 -x -k uniform
// RUN: UNSURE output -t x86-64-v4 -e facts -l 64 -w 16 -x -k unsure
// Where all vectors reach the same suspend points, none needs to remember where to resume.

// UNIFORM: state 0 + 0 per vector
kernel void uniform(global int *data, int rounds)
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
