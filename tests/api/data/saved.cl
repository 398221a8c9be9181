/* The source of the saved binaries beside it. */
struct settings {
    int add;
    float scale;
};

global int base = 1000;
constant int steps[] = {10, 20};

kernel void mirror(global int *out, local int *shared, struct settings settings)
{
    int i = get_local_id(0);

    shared[i] = convert_int_rte(sqrt((float)(i * i)) * settings.scale);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[get_local_size(0) - 1 - i] + settings.add + base + steps[i % 2];
}
