// Functions of neural networks and tone curves.
__kernel void activations(__global const float *in, __global float *out)
{
    int i = get_global_id(0);
    float x = 8.0f * in[i] - 4.0f;
    float gelu = 0.5f * x * (1.0f + erf(x * M_SQRT1_2_F));
    out[i] = gelu + tanh(x) + pow(in[i] + 0.01f, 2.2f);
}
