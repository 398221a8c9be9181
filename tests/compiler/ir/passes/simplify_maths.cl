// RUN: CHECK,FAST linked
// RUN: CHECK,EXACT linked -b -cl-fp32-correctly-rounded-divide-sqrt
// Small constant powers become products, and a quotient of a root a product unless it must round correctly.

// CHECK-COUNT-2: fmul float
// CHECK-COUNT-3: fmul <4 x float>
// CHECK: call float @_Z3powff({{.*}}, float 2.5
// FAST: call float @_Z5rsqrtf
// FAST-NEXT: fmul float
// EXACT: call float @_Z4sqrtf
// EXACT-NEXT: fdiv float
kernel void k(global float *data, global float4 *vectors)
{
    data[0] = pow(data[0], 3.0f);
    vectors[0] = pown(vectors[0], 5);
    data[1] = pow(data[1], 2.5f);
    data[2] = data[3] / sqrt(data[2]);
}
