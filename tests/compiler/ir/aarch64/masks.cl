// RUN: IR lowered -t neoverse-n1 -l 8 -w 8 -x
// RUN: CODE assembly -t neoverse-n1 -l 8 -w 8 -x
// The mask of a divergent loop stays as wide as its comparison, so no round narrows it or widens it.

// IR-NOT: phi <8 x i1>
// IR: @llvm.vector.reduce.umax.v4i32
// IR-NOT: phi <8 x i1>
// CODE-NOT: {{xtn|uzp1|shll}}
// CODE: umaxv
// CODE-NOT: {{xtn|uzp1|shll}}
kernel void escape(global float *p)
{
    float x = p[get_global_id(0)];
    while (x < 100)
        x = x * x + 1;
    p[get_global_id(0)] = x;
}
