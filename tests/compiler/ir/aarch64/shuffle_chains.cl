// RUN: CHECK assembly -t neoverse-n1 -w 1 -x
// RUN: CHECK assembly -t neoverse-v1 -w 1 -x
// Shuffles of shuffles compile, although the paths through them double with each round.

// CHECK: ret
#define ROUND                                                                                         \
    e = (int4)(a.s03, b.s12), f = (int4)(b.s30, c.s21), g = (int4)(c.s03, d.s21), h = (int4)(d.s30, a.s12); \
    a = (int4)(e.s02, g.s31), b = (int4)(f.s20, h.s13), c = (int4)(g.s02, f.s31), d = (int4)(h.s20, e.s13); \
    *out++ = a, *out++ = b, *out++ = c, *out++ = d;
#define FOUR(x) x x x x

kernel void permute(global int4 *out, global const int4 *in)
{
    int4 a = in[0], b = in[1], c = in[2], d = in[3], e, f, g, h;
    FOUR(FOUR(ROUND ROUND))
}
