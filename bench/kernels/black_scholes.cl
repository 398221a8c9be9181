// The price of a European call option.
float normal_distribution(float d)
{
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

__kernel void black_scholes(__global const float *a, __global const float *b, __global const float *c,
                            __global float *call, float rate, float volatility, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float price = 5.0f + 25.0f * a[i], strike = 1.0f + 99.0f * b[i], years = 0.25f + 9.75f * c[i];
    float spread = volatility * sqrt(years);
    float d1 = (log(price / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    call[i] = price * normal_distribution(d1) - strike * exp(-rate * years) * normal_distribution(d1 - spread);
}
