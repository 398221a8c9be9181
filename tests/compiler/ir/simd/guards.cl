// RUN: CHECK vector -t x86-64-v3 -l 64 -w 8 -x
// The guard of a butterfly fails in all of its early stages, so its stores are straight code and not a loop.

// CHECK-NOT: cttz
// CHECK-COUNT-8: store float
// CHECK-NOT: cttz
kernel void k(local float *data, int length)
{
    int id = get_local_id(0);
    for (int span = 1; span < length; span *= 2)
        data[2 * id - (id & (span - 1))] = span;
}
