// Probes of the machine's limits. Arithmetic runs in two shapes, for 16 and for 32 vector registers.
__kernel void peak_read(__global const float4 *in, __global float *out)
{
    __global const float4 *mine = in + get_group_id(0) * get_local_size(0) * 8 + get_local_id(0);
    float4 sum = 0.0f;
    for (int i = 0; i < 8; i++)
        sum += mine[i * get_local_size(0)];
    out[get_global_id(0)] = sum.x + sum.y + sum.z + sum.w;
}

__kernel void peak_copy(__global const float4 *in, __global float4 *out)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

// Every chain converges on 2.
#define ARITHMETIC(name, scalar, vector, chains)                         \
    __kernel void name(__global const vector *in, __global vector *out, int count) \
    {                                                                    \
        vector x[chains], sum = 0;                                       \
        _Pragma("unroll") for (int c = 0; c < chains; c++)               \
            x[c] = in[get_global_id(0)] + (scalar)c;                     \
        _Pragma("unroll 4") for (int i = 0; i < count; i++)              \
            _Pragma("unroll") for (int c = 0; c < chains; c++)           \
                x[c] = fma(x[c], (vector)0.5f, (vector)1);               \
        _Pragma("unroll") for (int c = 0; c < chains; c++)               \
            sum += x[c];                                                 \
        out[get_global_id(0)] = sum / chains;                            \
    }

ARITHMETIC(peak_float_5, float, float16, 5)
ARITHMETIC(peak_float_10, float, float16, 10)
ARITHMETIC(peak_double_5, double, double8, 5)
ARITHMETIC(peak_double_10, double, double8, 10)
