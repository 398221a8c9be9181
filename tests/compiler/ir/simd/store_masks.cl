// RUN: CHECK assembly -t x86-64-v4 -l 16 -w 16 -x
// One byte is stored, not the word that it was cut from.

// CHECK-NOT: vmovd %xmm{{[0-9]+}}, {{.*}}(
// CHECK: {{vpmovdb|vmovdqu8}} {{.*}}) {%k
// CHECK-NOT: vmovd %xmm{{[0-9]+}}, {{.*}}(
kernel void k(global uchar *bytes, global uint *words)
{
    size_t id = get_global_id(0);
    uint square = words[id] * words[id];
    words[id] = square;
    if (get_local_id(0) == 0)
        bytes[id] = square;
}
