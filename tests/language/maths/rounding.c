/* Compares the operations that must be correctly rounded with the host's, bit for bit. */
#include "support/support.h"

#include <math.h>

enum { SAMPLES = 1 << 16, OPERANDS = 3, RESULTS = 3 };

static const char source[] = SOURCE(kernel void evaluate(global const T *in, global T *out) {
    size_t i = get_global_id(0);
    T3 operands = vload3(i, in);
    vstore3((T3)(operands.x / operands.y, sqrt(operands.x), fma(operands.x, operands.y, operands.z)), i, out);
});

static uint64_t random_bits(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

/* Returns a number of any size, or one near 1. Its mantissa is often short or all ones, since such operands
 * give exact results, ties and near ties. */
static double random_number(uint64_t *state, int digits, int highest_exponent)
{
    static const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN, 1};
    uint64_t choice = random_bits(state) >> 8, mantissa = random_bits(state) >> (64 - digits);
    if (choice % 64 == 0)
        return specials[choice / 64 % COUNT_OF(specials)];
    int dropped = (int)(choice >> 8 & 63) % digits, range = choice >> 16 & 1 ? highest_exponent + digits : 8;
    mantissa = choice % 4 == 1   ? mantissa >> dropped << dropped
               : choice % 8 == 2 ? mantissa | ((1ULL << dropped) - 1)
               : choice % 8 == 3 ? (1ULL << digits) - 1 - (mantissa & 3)
                                 : mantissa;
    int exponent = (int)((choice >> 20) % (2 * (uint64_t)range)) - range;
    return ldexp(choice >> 17 & 1 ? -(double)mantissa : (double)mantissa, exponent - digits);
}

/* A device that flushes subnormal numbers may give anything where one is involved. */
#define DEFINE_CHECK(T, suffix, digits, highest_exponent, config)                                   \
    static void T##_operations_round_correctly(void **state)                                        \
    {                                                                                               \
        struct fixture *fixture = *state;                                                           \
        T(*in)[OPERANDS] = host_memory(fixture, sizeof(T) * SAMPLES * OPERANDS);                    \
        uint64_t seed = 1;                                                                          \
        for (size_t i = 0; i < SAMPLES; i++) {                                                      \
            for (size_t n = 0; n < OPERANDS; n++)                                                   \
                in[i][n] = (T)random_number(&seed, digits, highest_exponent);                       \
            if (i % 4 == 0)                                                                         \
                in[i][2] = -in[i][0] * in[i][1];                                                    \
        }                                                                                           \
        cl_mem out = make_buffer(fixture, sizeof(T) * SAMPLES * RESULTS, NULL);                     \
        const char *options = "-DT=" #T " -DT3=" #T "3 -cl-fp32-correctly-rounded-divide-sqrt";     \
        RUN_KERNEL(fixture, build_kernel(fixture, source, options), RANGE(SAMPLES, 0),              \
                   ARG(make_buffer(fixture, sizeof(T) * SAMPLES * OPERANDS, in)), ARG(out));        \
        const T(*actual)[RESULTS] = read_buffer(fixture, out);                                      \
        bool flushes = !(device_number(fixture->device, config) & CL_FP_DENORM);                    \
        for (size_t i = 0; i < SAMPLES; i++) {                                                      \
            T x = in[i][0], y = in[i][1], z = in[i][2];                                             \
            const T expected[RESULTS] = {x / y, sqrt##suffix(x), fma##suffix(x, y, z)};             \
            for (size_t n = 0; n < RESULTS; n++)                                                    \
                if (!(flushes && (is_subnormal(x) || is_subnormal(y) || is_subnormal(z) ||          \
                                  is_subnormal(expected[n]))) &&                                    \
                    !is_same(actual[i][n], expected[n]))                                            \
                    fail_msg("result %zu of %a, %a and %a is %a, not %a", n, x, y, z, actual[i][n], \
                             expected[n]);                                                          \
        }                                                                                           \
    }
#define is_subnormal(x) (fpclassify(x) == FP_SUBNORMAL)

static bool is_same(double actual, double expected)
{
    return isnan(expected) ? isnan(actual) : actual == expected && !signbit(actual) == !signbit(expected);
}

DEFINE_CHECK(float, f, 24, 127, CL_DEVICE_SINGLE_FP_CONFIG)
DEFINE_CHECK(double, , 53, 1023, CL_DEVICE_DOUBLE_FP_CONFIG)

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(float_operations_round_correctly),
                     ON_EACH_DEVICE_WITH(double_operations_round_correctly, NEEDS_DOUBLES));
}
