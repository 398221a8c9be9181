// RUN: SHORT output -t x86-64-v4 -e facts -l 64 -b -DROUNDS=4
// RUN: HUGE output -t x86-64-v4 -e facts -l 64 -b -DROUNDS=400
// A packed kernel offers a candidate with its vectors split, tuning flag 2, unless that would be huge.

// SHORT: tuning flags {{([2367]|3[4589]),}}
// HUGE: tuning flags {{([0145]|3[2367]),}}
kernel void mixes(global uint16 *data)
{
    uint16 a = data[get_global_id(0)], b = a + 1;
#pragma unroll
    for (uint i = 0; i < ROUNDS; i++) {
        a = (a + b) ^ i;
        b = (b << 3) - a;
    }
    data[get_global_id(0)] = a + b;
}
