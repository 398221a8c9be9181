/* Halve an even number, triple an odd one and add 1: how many steps lead to 1? */
kernel void count_steps(global uint *steps)
{
    uint count = 0;

    for (ulong n = get_global_id(0) + 1; n != 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0) - get_global_offset(0)] = count;
}
