/* The kernels of tests/devices/gpu/launches.c. They are in a file so that they are compiled without a GPU
 * too. */

#ifndef DECLARED_WORDS
#define DECLARED_WORDS (60 * 256)
#endif

kernel void fill_local_memory(global uint *out, local uint *given, uint given_words)
{
    local uint declared[DECLARED_WORDS];
    for (uint i = get_local_id(0); i < DECLARED_WORDS; i += get_local_size(0))
        declared[i] = 1;
    for (uint i = get_local_id(0); i < given_words; i += get_local_size(0))
        given[i] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint sum = 0;
    for (uint i = 0; i < DECLARED_WORDS; i++)
        sum += declared[i];
    for (uint i = 0; i < given_words; i++)
        sum += given[i];
    out[get_global_id(0)] = sum;
}

kernel void count_items(global uint *visits)
{
    visits[get_global_id(0) +
           get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2))]++;
}

kernel void count_groups(global uint *visits)
{
    visits[get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2))]++;
}

kernel void mark_far_items(global ulong *out)
{
    if (get_global_id(0) % (1 << 30) == 5)
        out[get_global_id(0) >> 30] = get_global_id(0);
}

kernel void mark_far_groups(global ulong *out)
{
    if (get_group_id(0) % (1 << 30) == 5)
        out[get_group_id(0) >> 30] = get_group_id(0);
}

kernel void smooth(global const float *in, global float *out, global uint *runs, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x >= width || y >= height)
        return;
    runs[i]++;
    bool is_edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
    out[i] = is_edge ? in[i] / width : sqrt(in[i - 1] * in[i + 1] + in[i - width]) / (in[i + width] + height);
}

kernel void mix_in(global uint *state, uint value)
{
    state[get_global_id(0)] = state[get_global_id(0)] * 31 + value;
}

kernel void mix_across(global uint *state, local uint *scratch, uint value)
{
    scratch[get_local_id(0)] = state[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    state[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)] ^ value;
}
