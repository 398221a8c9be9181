/* One work-item adds one pair. */
kernel void add(global const float *a, global const float *b, global float *sum)
{
    int i = get_global_id(0);

    sum[i] = a[i] + b[i];
}
