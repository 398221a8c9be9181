// RUN: CHECK output -e kernels
// Only an answer that can reach something counts.

int first(int used, int ignored)
{
    return used;
}

// CHECK: idle: {{.*}} uniform []
kernel void idle(global int *out)
{
    int id = get_local_id(0), copy = id;
    out[get_global_id(0)] = first(1, copy) + first(2, get_local_size(0));
}

// CHECK: passed_on: {{.*}} groups []
kernel void passed_on(global int *out)
{
    int id = get_local_id(0);
    *out = first(id, id);
}

// CHECK: read_through_a_pointer: {{.*}} groups []
kernel void read_through_a_pointer(global int *out)
{
    size_t id = get_group_id(0), *pointer = &id;
    *out = *pointer;
}
