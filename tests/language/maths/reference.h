/* The maths functions with their error bounds in OpenCL C, and their values from the host's C library. */
#pragma once

#include <limits.h>
#include <math.h>

struct function {
    const char *expression; /* Uses x, y and n, and `other` or `count` for a second result. */
    double bound;           /* The largest error in ulp; 0.5 means correctly rounded. */
    long double (*unary)(long double x);
    long double (*binary)(long double x, long double y);
};

static long double reference(const struct function *function, long double x, long double y)
{
    return function->unary ? function->unary(x) : function->binary(x, y);
}

static int saturated(long double y)
{
    return isnan(y) ? 0 : (int)fminl(fmaxl(y, INT_MIN), INT_MAX);
}

static long double sine_of_half_turns(long double x)
{
    long double whole = rintl(x);
    return x == whole ? x * 0 : sinl((x - whole) * M_PIl) * (fmodl(whole, 2) == 0 ? 1 : -1);
}

static long double cosine_of_half_turns(long double x)
{
    return sinl((0.5L - fabsl(remainderl(x, 2))) * M_PIl);
}

static long double positive_power(long double x, long double y)
{
    return isnan(y * logl(x)) ? NAN : powl(fabsl(x), y);
}

static long double root(long double x, long double y)
{
    int n = saturated(y);
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    return copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

/* Returns the seven low bits of the rounded quotient with its sign, as remquo does. */
static long double quotient_bits(long double x, long double y)
{
    long double rest = fmodl(fabsl(x), 128 * fabsl(y));
    int bits = isnan(rest) ? 0 : (int)rintl((rest - remainderl(rest, y)) / fabsl(y)) % 128;
    return !signbit(x) == !signbit(y) ? bits : -bits;
}

static long double exponent_part(long double x)
{
    return isfinite(x) && x != 0 ? logbl(x) + 1 : 0;
}

/* clang-format off */
#define OF_X(name, value) static long double name(long double x) { return value; }
#define OF_BOTH(name, value) static long double name(long double x, long double y) { return value; }
OF_X(tangent_of_half_turns, sine_of_half_turns(x) / cosine_of_half_turns(x))
OF_X(asin_in_half_turns, asinl(x) / M_PIl)
OF_X(acos_in_half_turns, acosl(x) / M_PIl)
OF_X(atan_in_half_turns, atanl(x) / M_PIl)
OF_X(inverse_root, 1 / sqrtl(x))
OF_X(mantissa_part, ldexpl(x, -(int)exponent_part(x)))
OF_X(signed_fraction, copysignl(isinf(x) ? 0 : x - truncl(x), x))
OF_X(integer_exponent, isnan(x) ? INT_MAX : saturated(logbl(x)))
OF_X(log_gamma_of_size, lgammal_r(fabsl(x), &(int){0}))
OF_X(sign_of_gamma, x > 0 ? 1 : isnan(x) || x == floorl(x) ? 0 : copysignl(1, sine_of_half_turns(x)))
OF_X(half_power, powl(x, 0.5))
OF_X(inverse, 1 / x)
OF_X(thirteenth_power, powl(x, 13))
OF_BOTH(atan2_in_half_turns, atan2l(x, y) / M_PIl)
OF_BOTH(whole_power, powl(x, saturated(y)))
OF_BOTH(scaled, ldexpl(x, saturated(y)))

static const struct function functions[] = {
    {"acos(x)", 4, .unary = acosl},
    {"acosh(x)", 4, .unary = acoshl},
    {"acospi(x)", 5, .unary = acos_in_half_turns},
    {"asin(x)", 4, .unary = asinl},
    {"asinh(x)", 4, .unary = asinhl},
    {"asinpi(x)", 5, .unary = asin_in_half_turns},
    {"atan(x)", 5, .unary = atanl},
    {"atan2(x, y)", 6, .binary = atan2l},
    {"atan2pi(x, y)", 6, .binary = atan2_in_half_turns},
    {"atanh(x)", 5, .unary = atanhl},
    {"atanpi(x)", 5, .unary = atan_in_half_turns},
    {"cbrt(x)", 2, .unary = cbrtl},
    {"cos(x)", 4, .unary = cosl},
    {"cosh(x)", 4, .unary = coshl},
    {"cospi(x)", 4, .unary = cosine_of_half_turns},
    {"erf(x)", 16, .unary = erfl},
    {"erfc(x)", 16, .unary = erfcl},
    {"exp(x)", 3, .unary = expl},
    {"exp10(x)", 3, .unary = exp10l},
    {"exp2(x)", 3, .unary = exp2l},
    {"expm1(x)", 3, .unary = expm1l},
    {"fmod(x, y)", 0, .binary = fmodl},
    {"frexp(x, &count)", 0, .unary = mantissa_part},
    {"frexp(x, &count), count", 0, .unary = exponent_part},
    {"hypot(x, y)", 4, .binary = hypotl},
    {"ldexp(x, n)", 0.5, .binary = scaled},
    {"lgamma(fabs(x))", 16, .unary = log_gamma_of_size},
    {"lgamma_r(x, &count), count", 0, .unary = sign_of_gamma},
    {"log(x)", 3, .unary = logl},
    {"log10(x)", 3, .unary = log10l},
    {"log1p(x)", 2, .unary = log1pl},
    {"log2(x)", 3, .unary = log2l},
    {"logb(x)", 0, .unary = logbl},
    {"ilogb(x)", 0, .unary = integer_exponent},
    {"modf(x, &other)", 0, .unary = signed_fraction},
    {"pow(x, y)", 16, .binary = powl},
    {"pow(x, (__typeof__(x))0.5)", 16, .unary = half_power},
    {"pown(x, -1)", 16, .unary = inverse},
    {"pown(x, 13)", 16, .unary = thirteenth_power},
    {"pown(x, n)", 16, .binary = whole_power},
    {"powr(x, y)", 16, .binary = positive_power},
    {"remainder(x, y)", 0, .binary = remainderl},
    {"remquo(x, y, &count), count", 0, .binary = quotient_bits},
    {"rootn(x, n)", 16, .binary = root},
    {"round(x)", 0, .unary = roundl},
    {"rsqrt(x)", 2, .unary = inverse_root},
    {"1 / sqrt(x)", 5.5, .unary = inverse_root},
    {"sin(x)", 4, .unary = sinl},
    {"sincos(x, &other)", 4, .unary = sinl},
    {"sincos(x, &other), other", 4, .unary = cosl},
    {"sinh(x)", 4, .unary = sinhl},
    {"sinpi(x)", 4, .unary = sine_of_half_turns},
    {"sqrt(x)", 3, .unary = sqrtl},
    {"tan(x)", 5, .unary = tanl},
    {"tanh(x)", 5, .unary = tanhl},
    {"tanpi(x)", 6, .unary = tangent_of_half_turns},
    {"tgamma(x)", 16, .unary = tgammal},
};
/* clang-format on */
