/* Planted bugs that the CPU finds. ../planted.c says how the kernels are run and what the marks mean. */
#define KERNEL(name)                                                                                   \
    kernel void name(global int *in, global int *out, constant int *table, local int *shared,          \
                     global int *none, int n)
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define FILLED shared[LOCAL_ID] = ID, BARRIER

KERNEL(read_after_a_write)
{
    FILLED;
    shared[LOCAL_ID] = 1;
    out[ID] = LOCAL_ID ? shared[LOCAL_ID - 1] : 0; // finds data-race shared
}

KERNEL(write_after_a_read)
{
    FILLED;
    int x = LOCAL_ID ? shared[LOCAL_ID - 1] : 0;
    if (LOCAL_ID == 50)
        shared[5] = x; // finds data-race shared 20/256
}

KERNEL(neighbors_write_one_cell)
{
    local int cells[32];
    cells[LOCAL_ID / 2] = ID; // finds data-race cells
}

KERNEL(last_reader_writes)
{
    FILLED;
    out[ID] = shared[0];
    if (LOCAL_ID == 63)
        shared[0] = 5; // finds data-race shared 0/256
}

KERNEL(sum_without_atomics)
{
    FILLED;
    shared[0] += in[ID] + ID; // finds data-race shared 0/256
}

KERNEL(counter_cleared_without_a_barrier)
{
    local int counter;
    if (LOCAL_ID == 0)
        counter = 0;
    out[ID] = atomic_inc(&counter); // finds data-race counter 0/4
}

KERNEL(bytes_overlap_a_word)
{
    FILLED;
    if (LOCAL_ID == 1)
        ((local char *)shared)[11] = 1;
    if (LOCAL_ID == 40)
        out[ID] = shared[2]; // finds data-race shared 8/256
}

KERNEL(async_copy_not_waited_for)
{
    FILLED;
    async_work_group_copy(shared, in, 64, 0);
    out[ID] = shared[LOCAL_ID / 2]; // finds data-race shared
}

KERNEL(sub_group_barrier_between_sub_groups)
{
    FILLED;
    shared[LOCAL_ID] = 1;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 63)
        out[ID] = shared[0]; // finds data-race shared 0/256
}

KERNEL(halo_never_written)
{
    local int tile[65];
    tile[LOCAL_ID] = in[ID];
    BARRIER;
    out[ID] = tile[LOCAL_ID + 1]; // finds uninitialized tile 256/260 times 2
}

KERNEL(only_the_first_group_writes)
{
    if (get_group_id(0) == 0)
        shared[LOCAL_ID] = 1;
    BARRIER;
    out[ID] = shared[LOCAL_ID]; // finds uninitialized shared times 64
}

KERNEL(histogram_never_cleared)
{
    atomic_inc(&shared[ID % 8]); // finds uninitialized shared
}

KERNEL(half_of_a_word_written)
{
    ((local short *)shared)[2 * LOCAL_ID] = 1;
    out[ID] = shared[LOCAL_ID]; // finds uninitialized shared times 128
}

KERNEL(return_before_a_barrier)
{
    if (ID >= n - 3)
        return;
    BARRIER; // finds barrier-divergence item 124
    out[ID] = 1;
}

KERNEL(barrier_in_a_branch)
{
    if (LOCAL_ID < 32)
        BARRIER; // finds barrier-divergence
}

KERNEL(barrier_in_a_loop_of_varying_length)
{
    for (int i = LOCAL_ID; i < 100; i += 64)
        BARRIER; // finds barrier-divergence
}

KERNEL(collective_in_a_branch)
{
    if (LOCAL_ID != 7)
        out[ID] = work_group_reduce_add(1); // finds barrier-divergence
}

KERNEL(divisor_from_memory)
{
    out[ID] = n / in[ID]; // finds division-by-zero times 128
}

KERNEL(remainder_in_one_work_item)
{
    out[ID] = 100UL % (ulong)ID; // finds division-by-zero item 0 times 1
}

KERNEL(one_component_of_a_vector)
{
    out[ID] = ((int2)n / (int2)(1, ID - 70)).y; // finds division-by-zero item 70
}

int share(int total, int parts)
{
    return total / parts; // finds division-by-zero
}

KERNEL(constant_zero_handed_on)
{
    out[ID] = share(n, 0);
}

KERNEL(right_reduction)
{
    FILLED;
    for (int half_size = 32; half_size; half_size /= 2) {
        if (LOCAL_ID < half_size)
            shared[LOCAL_ID] += shared[LOCAL_ID + half_size];
        BARRIER;
    }
    out[ID] = ID ? shared[0] / ID : 0;
}

KERNEL(right_use_of_bytes_flags_and_atomics)
{
    local char bytes[64];
    local int flag, counter;
    bytes[LOCAL_ID] = ID;
    flag = 1;
    counter = 0;
    BARRIER;
    atomic_add(&counter, bytes[63 - LOCAL_ID] + flag);
    BARRIER;
    out[ID] = counter + work_group_scan_inclusive_add(ID);
}

KERNEL(right_exchange_within_a_sub_group)
{
    for (int round = 0; round < 100; round++) {
        shared[LOCAL_ID] = ID + round;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[ID] += shared[LOCAL_ID ^ 1];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
}

KERNEL(right_buffers_swapped_through_an_array)
{
    local int other[64];
    local int *buffers[] = {shared, other};
    FILLED;
    for (int round = 0; round < n % 5; round++) {
        buffers[1 - round % 2][LOCAL_ID] = buffers[round % 2][63 - LOCAL_ID];
        BARRIER;
    }
    out[ID] = other[0];
}

__attribute__((intel_reqd_sub_group_size(4))) KERNEL(sub_group_barrier_between_small_sub_groups)
{
    FILLED;
    shared[LOCAL_ID] = 1;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 4)
        out[ID] = shared[3]; // finds data-race shared 12/256
}

__attribute__((intel_reqd_sub_group_size(64))) KERNEL(right_exchange_within_a_large_sub_group)
{
    intel_sub_group_block_write((local uint *)shared, intel_sub_group_shuffle_xor(ID, 33));
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = shared[63 - LOCAL_ID];
}
