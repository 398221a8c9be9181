// RUN: STRIPS loops -t x86-64-v4 -l 1 -x -b -DNEXT=0
// RUN: LANES vector -t x86-64-v4 -l 1 -x -b -DNEXT=0
// RUN: SCALAR vector -t x86-64-v4 -l 1 -x -b -DNEXT=1
// RUN: SCALAR vector -t x86-64-v4 -l 1 -x -b -DNEXT=0 -a 8
// At width 1 the iterations of a loop become lanes, unless one stores what another loads. The sum stays in order,
// and the fields of the structs become arrays.

// STRIPS: define internal void @weft_recurrences(ptr {{.*}}float
// STRIPS: fadd float
// STRIPS: call i32 @__weft_lane()

// LANES-NOT: gather
// LANES: fdiv <16 x float>
// LANES-NOT: scatter
// LANES: @llvm.cttz
// LANES: fadd float

// SCALAR-NOT: fdiv <
// SCALAR: fdiv float
// SCALAR-NOT: fdiv <
kernel void k(global float *out, int count)
{
    struct {
        float x, y, z, weight, force;
    } atoms[1001];
    for (int j = 0; j <= count; j++)
        atoms[j].x = atoms[j].force = out[j];
    float sum = 0;
    for (int j = 0; j < count; j++) {
        if (atoms[j].x > 0) {
            float force = sqrt(atoms[j].x) / (atoms[j].force + 1);
            atoms[j + NEXT].force -= force;
            sum += force;
        }
    }
    out[0] = sum + atoms[count / 2].force;
}
