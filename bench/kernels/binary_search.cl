// Counts the entries of a sorted table that are below each key.
__kernel void binary_search(__global const uint *table, __global const uint *keys, __global uint *out, int size)
{
    int i = get_global_id(0), low = 0, high = size;
    uint key = keys[i];
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[i] = low;
}
