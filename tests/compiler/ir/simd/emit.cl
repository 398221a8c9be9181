// RUN: CHECK vector -t x86-64-v4 -l 64 -w 16 -x
// A function that stays a call gets a vector form, which takes the mask last and keeps a uniform parameter scalar.

// CHECK-DAG: define internal <16 x float> @{{.*}}look_up{{.*}}(ptr addrspace(1) {{.*}}, <16 x i32> {{.*}}, i16 {{.*}})
// CHECK-DAG: call <16 x float> @{{.*}}look_up
__attribute__((noinline)) float look_up(global const float *table, int index)
{
    return table[index];
}

kernel void k(global float *out, global const float *table, global const int *indices)
{
    int index = indices[get_global_id(0)];
    if (index >= 0)
        out[get_global_id(0)] = look_up(table, index);
}
