// The logarithm of a mixture of two Weibull densities, in double precision.
double weibull(double x, double shape)
{
    double power = pow(x, shape);
    return shape * power / x * exp(-power);
}

__kernel void likelihood_double(__global const double *samples, __global double *out, double first, double second)
{
    size_t i = get_global_id(0);
    double x = 0.1 + 3.0 * samples[i];
    out[i] = log(0.3 * weibull(x, first) + 0.7 * weibull(x, second));
}
