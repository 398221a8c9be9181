// RUN: LONG assembly -t x86-64-v4 -l 16 -w 16 -x -b -DROUNDS=12
// RUN: SHORT final -t x86-64-v4 -l 16 -w 16 -x -b -DROUNDS=2
// Late in a long chain, a single addition stands between the exclusive or and the rotation.

// LONG: vprold $0xb,
// LONG: vpxord {{.*}}, [[LATE:%zmm[0-9]+]]{{$}}
// LONG: vpaddd [[LATE]], {{.*}}, [[SUM:%zmm[0-9]+]]{{$}}
// LONG-NEXT: vprold $0xc, [[SUM]],
// SHORT-NOT: addend
kernel void mixes(global uint *data)
{
    size_t id = get_global_id(0);
    uint a = data[id], b = data[id + 64], c = data[id + 128];
#pragma unroll
    for (uint i = 1; i <= ROUNDS; i++) {
        uint mixed = rotate(a + 1000 * i + (b ^ c), i);
        a = b;
        b = c;
        c = mixed;
    }
    data[id] = c;
}
