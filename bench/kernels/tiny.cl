// Kernels whose time is all in the launch.
__kernel void empty(void)
{
}

__kernel void increment(__global uint *counters)
{
    counters[get_global_id(0)]++;
}
