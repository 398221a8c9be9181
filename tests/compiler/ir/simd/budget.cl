// RUN: PIECES lowered -t x86-64-v4 -l 64 -w 16 -x -k long_block
// RUN: COPIES normal -t x86-64-v4 -l 64 -w 16 -x -k copies
// RUN: LANES emitted -t x86-64-v4 -l 64 -w 16 -x -k pairs
// RUN: ENTRIES output -t x86-64-v4 -e facts -l 64 -k entries
// Kernels that exceed a budget of compile time get simpler code.

#define TIMES_4(a) a a a a
#define TIMES_16(a) TIMES_4(TIMES_4(a))
#define TIMES_256(a) TIMES_16(TIMES_16(a))

// PIECES: lshr <16 x i32>
// PIECES: br label
// PIECES: lshr <16 x i32>
// PIECES: br label
// PIECES: lshr <16 x i32>
kernel void long_block(global uint *data)
{
    uint x = data[get_global_id(0)];
    TIMES_256(TIMES_4(x = (x ^ x >> 7) * 3;))
    data[get_global_id(0)] = x;
}

// COPIES-DAG: load <16 x i8>
// COPIES-DAG: phi i64
struct text {
    char letters[64];
};

kernel void copies(global struct text *out, global const struct text *in)
{
    size_t at = get_global_id(0);
    TIMES_4(out[at] = in[at]; at += 1000;)
}

// LANES: load <2 x i32>
// LANES: @llvm.masked.gather
kernel void pairs(global uint *out, global const uint2 *in)
{
    uint x = get_global_id(0);
    TIMES_256({ uint2 pair = in[x & 511]; x = pair.x * pair.y; })
    out[get_global_id(0)] = x;
}

// ENTRIES: entries: width 1,
#define STATE(n, next) state##n: x = 5 * x + n; if (++steps > 99) goto done; if (x & 64) goto state##next;
#define STATES(n, a, b, c, d) STATE(n##0, a) STATE(n##1, b) STATE(n##2, c) STATE(n##3, d)
kernel void entries(global uint *data)
{
    uint x = data[get_global_id(0)], steps = 0;
    STATES(1, 83, 52, 31, 70) STATES(2, 62, 41, 80, 53) STATES(3, 72, 11, 61, 22) STATES(4, 12, 81, 21, 32)
    STATES(5, 13, 23, 33, 42) STATES(6, 20, 30, 43, 51) STATES(7, 11, 40, 50, 63) STATES(8, 22, 60, 31, 71)
done:
    data[get_global_id(0)] = x;
}
