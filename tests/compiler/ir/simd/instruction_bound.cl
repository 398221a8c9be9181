// RUN: CHECK output -e facts
// CHECK: branches: {{.*}} at most {{[1-9][0-9]}} instructions
// CHECK: calls: {{.*}} at most 0 instructions
// CHECK: copies: {{.*}} at most 0 instructions
// CHECK: jumps: {{.*}} at most 0 instructions
// CHECK: loops: {{.*}} at most 0 instructions
kernel void branches(global int *p, int n)
{
    if (get_global_id(0) < n)
        p[get_global_id(0)] += n;
}

__attribute__((noinline)) void count_down(global int *p)
{
    while (p[0] > 0)
        p[p[0]--] = 1;
}

kernel void calls(global int *p) { count_down(p); }

typedef struct { int words[100000]; } large;
kernel void copies(global large *p) { p[0] = p[1]; }

kernel void jumps(global int *p)
{
    if (p[0])
        goto second;
first:
    p[p[1]]++;
second:
    if (p[p[2]]--)
        goto first;
}

kernel void loops(global int *p, int n)
{
    for (int i = 0; i < n; i++)
        p[0] = p[0] * p[0] + i;
}
