/* The functions that Clang calls to multiply and divide _Complex numbers, a + bi and c + di. As annex G of the
 * C standard asks, a number with an infinite part is infinite even if its other part is NaN. */
#include "compiler/builtins/maths/real.h"

typedef PICK(float, double) _Complex complex;

HELPER bool is_infinite(real x, real y)
{
    return fabs(x) == INFINITY || fabs(y) == INFINITY;
}

HELPER bool is_finite(real x, real y)
{
    return fabs(x) < INFINITY && fabs(y) < INFINITY;
}

/* Reduces a part of an infinite number to 1 or 0, which keeps the number's direction. A NaN becomes 0. */
HELPER real direction(real part, bool of_infinite_number)
{
    return of_infinite_number || part != part ? copysign(fabs(part) == INFINITY, part) : part;
}

complex PICK(__mulsc3, __muldc3)(real a, real b, real c, real d)
{
    real x = a * c - b * d, y = a * d + b * c;
    bool left = is_infinite(a, b), right = is_infinite(c, d);
    if (x != x && y != y && (left || right || is_infinite(a * c, b * d) || is_infinite(a * d, b * c))) {
        a = direction(a, left), b = direction(b, left), c = direction(c, right), d = direction(d, right);
        x = INFINITY * (a * c - b * d), y = INFINITY * (a * d + b * c);
    }
    return __builtin_complex(x, y);
}

/* Returns the exponent of the larger part, limited so that 2^-exponent is a normal number. */
HELPER int scale_of(real x, real y)
{
    int exponent = (int)(bits_of(__builtin_elementwise_max(fabs(x), fabs(y))) >> MANTISSA) - BIAS;
    return exponent < BIAS ? exponent : BIAS - 1;
}

/* Both numbers are scaled to about 1, so that no product overflows unless the quotient does. */
complex PICK(__divsc3, __divdc3)(real a, real b, real c, real d)
{
    int above = scale_of(a, b), below = scale_of(c, d);
    a *= power_of_two(-above), b *= power_of_two(-above), c *= power_of_two(-below), d *= power_of_two(-below);
    real norm = c * c + d * d;
    real x = ldexp((a * c + b * d) / norm, above - below), y = ldexp((b * c - a * d) / norm, above - below);
    if (x == x || y == y)
        return __builtin_complex(x, y);

    if (norm == 0)
        return __builtin_complex(copysign(INFINITY, c) * a, copysign(INFINITY, c) * b);
    bool grows = is_infinite(a, b) && is_finite(c, d), vanishes = is_finite(a, b) && is_infinite(c, d);
    real size = grows ? INFINITY : vanishes ? 0 : NAN;
    a = direction(a, grows), b = direction(b, grows), c = direction(c, vanishes), d = direction(d, vanishes);
    return __builtin_complex(size * (a * c + b * d), size * (b * c - a * d));
}
