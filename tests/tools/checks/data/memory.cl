/* Planted bugs that both devices find. ../planted.c says how the kernels are run and what the marks mean. */
#define KERNEL(name)                                                                                   \
    kernel void name(global int *in, global int *out, constant int *table, local int *shared,          \
                     global int *none, int n)
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))

KERNEL(read_past_the_end)
{
    out[ID] = in[ID + 1]; // finds out-of-bounds in 512/512 item 127 times 1
}

KERNEL(write_before_the_start)
{
    out[ID - 1] = 1; // finds out-of-bounds out -4/512 item 0 times 1
}

KERNEL(loop_goes_one_too_far)
{
    int sum = 0;
    for (int i = 0; i <= n; i++)
        sum += in[i]; // finds out-of-bounds in 512/512 times 128
    out[ID] = sum;
}

KERNEL(far_from_any_memory)
{
    out[(long)n << 30] = ID; // finds out-of-bounds out 549755813888/512
}

KERNEL(unsigned_index_wraps)
{
    uint before = get_global_id(0) - 1;
    out[ID] = in[before]; // finds out-of-bounds in 17179869180/512 item 0
}

KERNEL(vector_straddles_the_end)
{
    out[ID] = vload4(0, in + min(ID, 125)).w; // finds out-of-bounds in
}

KERNEL(wider_type_than_the_buffer)
{
    if (ID < 65)
        ((global long *)out)[ID] = 1; // finds out-of-bounds out 512/512 item 64
}

KERNEL(pointer_walks_off)
{
    for (global int *next = out + ID; next <= out + n; next += 128)
        *next = 0; // finds out-of-bounds out 512/512 item 0
}

KERNEL(chosen_pointer)
{
    global int *from = ID % 2 ? in + 1 : out;
    out[ID] = from[ID]; // finds out-of-bounds in 512/512 item 127
}

void put(global int *to, int index)
{
    to[index] = 1; // finds out-of-bounds out 512/512 item 64
}

KERNEL(in_a_called_function)
{
    put(out, ID);
    if (ID == 64)
        put(out, 2 * ID);
}

struct view {
    global int *cells;
    int length;
};

KERNEL(pointer_kept_in_a_structure)
{
    struct view views[] = {{out, n}, {in, n + 1}};
    struct view view = views[in[0] == 0];
    out[ID] = view.cells[view.length - 1]; // finds out-of-bounds in 512/512
}

struct triple {
    int cells[3];
};

KERNEL(structure_copy)
{
    if (ID < 43)
        ((global struct triple *)out)[ID] = *(global struct triple *)in; // finds out-of-bounds out 504/512
}

KERNEL(atomic_past_the_end)
{
    atomic_inc(&out[ID + 1]); // finds out-of-bounds out 512/512 item 127
}

KERNEL(async_copy_too_long)
{
    event_t event = async_work_group_copy(shared, in, 65, 0); // finds out-of-bounds shared 256/256
    wait_group_events(1, &event);
}

KERNEL(constant_argument)
{
    out[ID] = table[ID % 9]; // finds out-of-bounds table 32/32
}

constant int primes[] = {2, 3, 5, 7};

KERNEL(constant_variable)
{
    out[ID] = primes[ID % 5]; // finds out-of-bounds primes 16/16
}

KERNEL(local_argument)
{
    shared[LOCAL_ID + 1] = 1; // finds out-of-bounds shared 256/256 times 2
}

KERNEL(local_variable_beside_another)
{
    local int first[63], second[64];
    first[LOCAL_ID] = 1; // finds out-of-bounds first 252/252
    second[LOCAL_ID] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = first[0] + second[0];
}

KERNEL(private_array)
{
    int window[4] = {0};
    window[ID % 5] = 1; // finds out-of-bounds window 16/16
    out[ID] = window[0];
}

KERNEL(private_array_at_a_constant_index)
{
    int pair[2] = {1, 2}, last = 2;
    out[ID] = pair[last]; // finds out-of-bounds pair 8/8 times 128
}

int add_up(const int *cells, int count)
{
    int sum = 0;
    while (count--)
        sum += cells[count]; // finds out-of-bounds own 12/12
    return sum;
}

KERNEL(generic_pointer)
{
    int own[3] = {1, 2, 3};
    out[ID] = add_up(ID % 2 ? (const int *)own : (const int *)in, 4);
}

global int counts[4];

KERNEL(program_scope_variable)
{
    counts[ID == 5 ? 4 : 0] = 1; // finds out-of-bounds item 5
}

KERNEL(read_of_a_null_buffer)
{
    out[ID] = none[3]; // finds null-pointer none 12/0
}

KERNEL(write_to_a_null_buffer)
{
    none[ID] = 1; // finds null-pointer none times 128
}

KERNEL(pointer_left_null)
{
    global int *target = 0;
    if (ID != 9)
        target = out + ID;
    *target = 1; // finds null-pointer item 9
}

KERNEL(write_to_a_read_only_buffer)
{
    if (ID == 3)
        in[ID] = 1; // finds read-only in 12/512 item 3
}

KERNEL(atomic_on_a_read_only_buffer)
{
    atomic_add(in, 1); // finds read-only in 0/512
}

KERNEL(right_use_of_every_kind)
{
    float whole, parts[3] = {0};
    int own[4] = {0};
    if (none)
        none[ID] = 1;
    own[ID % 4] = table[ID % 8] + primes[3];
    vstore3((float3)(modf(ID * 0.5f, &whole)), 0, parts);
    out[ID] = (in + n)[-1 - ID] + own[3] + parts[ID % 3] + whole + vload3(0, in + 125).z;
}
