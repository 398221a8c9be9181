/* Compares each maths function, in each precision, with the host's long double arithmetic. MATHS_SAMPLES sets
 * the number of arguments, and asks for the largest errors to be printed. */
#include "reference.h"
#include "support/support.h"

enum { DEFAULT_SAMPLES = 8192 };

struct format {
    const char *name;
    int digits, lowest_exponent, highest_exponent;
    cl_device_info config; /* It says whether the device keeps subnormal numbers. Halves always are. */
};

static const struct format half_format = {"half", 11, -14, 15, 0};
static const struct format float_format = {"float", 24, -126, 127, CL_DEVICE_SINGLE_FP_CONFIG};
static const struct format double_format = {"double", 53, -1022, 1023, CL_DEVICE_DOUBLE_FP_CONFIG};

/* The arguments at which functions are evaluated. The kernel also gets `y` as the integer `n`. */
struct samples {
    size_t count;
    double *x, *y;
};

static long double spacing_at(const struct format *format, long double value)
{
    int exponent = value == 0 ? format->lowest_exponent : ilogbl(value);
    exponent = MIN(MAX(exponent, format->lowest_exponent), format->highest_exponent);
    return ldexpl(1, exponent - format->digits + 1);
}

static double round_to(const struct format *format, long double value)
{
    long double spacing = spacing_at(format, value), rounded = rintl(value / spacing) * spacing;
    return (double)(fabsl(rounded) >= ldexpl(2, format->highest_exponent) ? rounded * INFINITY : rounded);
}

static double uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return ldexp((double)((int64_t)*state >> 10), -53);
}

static double random_argument(const struct format *format, uint64_t *state)
{
    double kind = fabs(uniform(state)) * 8, size = uniform(state), value = uniform(state);
    double nudge = 1 + ldexp(value, -(int)(fabs(uniform(state)) * (format->digits + 2)));
    switch ((int)kind) {
    case 0:  return ldexp(value, (int)(size * (format->highest_exponent + format->digits)));
    case 1:  return ldexp(value, (int)(size * format->digits));
    case 2:  return value * format->highest_exponent * 1.1;
    case 3:  return rint(size * 8) / 2 * nudge;
    case 4:  return rint(exp2(size * format->digits)) * M_PI_2 * nudge;
    case 5:  return value * 30;
    case 6:  return value * 4;
    default: return value;
    }
}

/* Returns all pairs of the edge values, followed by random pairs. */
static struct samples make_samples(struct fixture *fixture, const struct format *format)
{
    double least = (double)spacing_at(format, 0), normal = ldexp(1, format->lowest_exponent);
    double largest = ldexp(2 - ldexp(2, -format->digits), format->highest_exponent);
    const double edges[] = {0, least, normal, 0.25, 0.5, 1, 1.5, 2, 3, 10, M_PI, 1e9, largest, INFINITY, NAN};
    const size_t signed_edges = 2 * COUNT_OF(edges);

    const char *setting = getenv("MATHS_SAMPLES");
    struct samples samples = {.count = setting ? strtoul(setting, NULL, 0) : DEFAULT_SAMPLES};
    samples.x = host_memory(fixture, samples.count * sizeof(double));
    samples.y = host_memory(fixture, samples.count * sizeof(double));
    uint64_t state = 1;
    for (size_t i = 0; i < samples.count; i++) {
        double x = random_argument(format, &state), y = random_argument(format, &state);
        size_t row = i / signed_edges, column = i % signed_edges;
        if (row < signed_edges) {
            x = row % 2 ? -edges[row / 2] : edges[row / 2];
            y = column % 2 ? -edges[column / 2] : edges[column / 2];
        } else if (i % 8 == 0) {
            y = uniform(&state) * format->highest_exponent /
                log2(fabs(x)); /* This makes x^y span the format's range. */
        }
        samples.x[i] = round_to(format, x);
        samples.y[i] = round_to(format, y);
    }
    return samples;
}

/* Returns the error in units of the last place. An infinity counts as the power of two after the largest
 * finite number. */
static double error_of(const struct format *format, double actual, long double expected)
{
    if (isnan(actual) || isnan(expected))
        return isnan(actual) && isnan(expected) ? 0 : INFINITY;
    if (expected == 0 || isinf(expected))
        return actual == expected && !signbit(actual) == !signbit(expected) ? 0 : INFINITY;
    long double beyond = ldexpl(2, format->highest_exponent);
    long double difference = fminl(fmaxl(actual, -beyond), beyond) - fminl(fmaxl(expected, -beyond), beyond);
    return (double)(fabsl(difference) / spacing_at(format, expected));
}

static bool is_subnormal(const struct format *format, long double value)
{
    return value != 0 && fabsl(value) < ldexpl(1, format->lowest_exponent);
}

/* Returns the error on a device that may take any subnormal argument or result as a zero of either sign. */
static double error_with_flushing(const struct format *format, const struct function *function, double actual,
                                  double x, double y)
{
    const double xs[] = {x, 0, -0.0}, ys[] = {y, 0, -0.0};
    double least = INFINITY;
    for (size_t i = 0; i < (is_subnormal(format, x) ? COUNT_OF(xs) : 1); i++)
        for (size_t j = 0; j < (is_subnormal(format, y) ? COUNT_OF(ys) : 1); j++) {
            long double expected = reference(function, xs[i], ys[j]);
            bool may_be_zero = is_subnormal(format, expected * (1 - function->bound * spacing_at(format, 1)));
            least = fmin(least, actual == 0 && may_be_zero ? 0 : error_of(format, actual, expected));
        }
    return least;
}

/* Arguments and results travel as doubles, or as floats to a device that has none. */
static const char kernel_source[] = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" SOURCE(
    kernel void evaluate(global const WIDE *xs, global const WIDE *ys, global WIDE *results) {
        size_t i = get_global_id(0);
        TYPE x = xs[i], y = ys[i], other;
        int n = convert_int_sat(y), count;
        results[i] = (EXPRESSION);
    });

static cl_mem upload(struct fixture *fixture, const double *numbers, size_t count)
{
    if (device_has(fixture->device, NEEDS_DOUBLES))
        return make_buffer(fixture, count * sizeof *numbers, numbers);
    float *narrow = host_memory(fixture, count * sizeof *narrow);
    for (size_t i = 0; i < count; i++)
        narrow[i] = (float)numbers[i];
    return make_buffer(fixture, count * sizeof *narrow, narrow);
}

/* The caller frees the results. A float cannot hold INT_MAX, which ilogb gives for an infinity. */
static double *evaluate(struct fixture *fixture, const struct format *format, const struct function *function,
                        size_t count, const cl_mem buffers[3])
{
    bool has_doubles = device_has(fixture->device, NEEDS_DOUBLES);
    char *source =
        format_text(fixture, "#define WIDE %s\n#define TYPE %s\n#define EXPRESSION %s\n%s",
                    has_doubles ? "double" : "float", format->name, function->expression, kernel_source);
    RUN_KERNEL(fixture, build_kernel(fixture, source, ""), RANGE(count, 0), ARG(buffers[0]), ARG(buffers[1]),
               ARG(buffers[2]));
    double *results = malloc(count * sizeof *results);
    assert_ok(clEnqueueReadBuffer(fixture->queue, buffers[2], CL_TRUE, 0,
                                  count * (has_doubles ? sizeof(double) : sizeof(float)), results, 0, NULL,
                                  NULL));
    for (size_t i = count; !has_doubles && i-- > 0;) {
        float narrow;
        memcpy(&narrow, (char *)results + i * sizeof narrow, sizeof narrow);
        results[i] = function->unary == integer_exponent ? fmin(narrow, INT_MAX) : narrow;
    }
    return results;
}

static bool is_accurate(struct fixture *fixture, const struct format *format, const struct function *function,
                        struct samples samples, const cl_mem buffers[3])
{
    double *results = evaluate(fixture, format, function, samples.count, buffers);
    bool flushes = format->config && !(device_number(fixture->device, format->config) & CL_FP_DENORM);
    double bound = format == &half_format ? fmin(function->bound, function->bound > 2 ? 1.5 : 1)
                                          : function->bound,
           largest = 0;
    size_t worst = 0;
    for (size_t i = 0; i < samples.count; i++) {
        double error = flushes
                           ? error_with_flushing(format, function, results[i], samples.x[i], samples.y[i])
                           : error_of(format, results[i], reference(function, samples.x[i], samples.y[i]));
        if (error > largest) {
            largest = error;
            worst = i;
        }
    }
    if (largest > bound || getenv("MATHS_SAMPLES"))
        print_message("%s %s: %.2f ulp of %g at x = %a, y = %a: %a%s\n", format->name, function->expression,
                      largest, bound, samples.x[worst], samples.y[worst], results[worst],
                      largest > bound ? " WRONG" : "");
    free(results);
    return largest <= bound;
}

static void check_format(struct fixture *fixture, const struct format *format)
{
    struct samples samples = make_samples(fixture, format);
    cl_mem buffers[] = {upload(fixture, samples.x, samples.count), upload(fixture, samples.y, samples.count),
                        make_buffer(fixture, samples.count * sizeof(double), NULL)};
    int wrong = 0;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        wrong += !is_accurate(fixture, format, &functions[i], samples, buffers);
    assert_int_equal(wrong, 0);
}

static void half_functions_keep_their_bounds(void **state)
{
    check_format(*state, &half_format);
}

static void float_functions_keep_their_bounds(void **state)
{
    check_format(*state, &float_format);
}

static void double_functions_keep_their_bounds(void **state)
{
    check_format(*state, &double_format);
}

static const char sweep_source[] = SOURCE(
    float narrow(float x) {
        float other;
        int count;
        return (EXPRESSION);
    } double wide(double x) {
        double other;
        int count;
        return (EXPRESSION);
    } kernel void sweep(global float2 *worst, uint stride) {
        float2 found = 0;
        for (ulong bits = get_global_id(0) * stride; bits >> 32 == 0; bits += get_global_size(0) * stride) {
            float x = as_float((uint)bits);
            double actual = clamp((double)narrow(x), -0x1p128, 0x1p128), expected = wide(x);
            double difference = actual - clamp(expected, -0x1p128, 0x1p128);
            float error = fabs(ldexp(difference, 23 - clamp(ilogb(expected), -126, 127)));
            if (isnan(narrow(x)) || isnan(expected))
                error = isnan(narrow(x)) && isnan(expected) ? 0 : INFINITY;
            if (FLUSHES && (fabs(x) < FLT_MIN || fabs(expected) < 2 * (double)FLT_MIN))
                error = 0;
            found = error > found.x ? (float2)(error, x) : found;
        }
        worst[get_global_id(0)] = found;
    });

/* Checks the float functions against the device's double functions. With MATHS_SAMPLES set, every float is
 * tried. */
static void floats_agree_with_doubles(void **state)
{
    struct fixture *fixture = *state;
    const size_t items = 65536;
    cl_uint stride = getenv("MATHS_SAMPLES") ? 1 : 4099;
    cl_mem buffer = make_buffer(fixture, items * sizeof(cl_float2), NULL);
    int wrong = 0;
    for (const struct function *function = functions; function < functions + COUNT_OF(functions);
         function++) {
        if (!function->unary || function->bound == 0)
            continue;
        char *source =
            format_text(fixture, "#define FLUSHES %d\n#define EXPRESSION %s\n%s",
                        !(device_number(fixture->device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM),
                        function->expression, sweep_source);
        RUN_KERNEL(fixture, build_kernel(fixture, source, ""), RANGE(items, 0), ARG(buffer), ARG(stride));
        const cl_float2 *found = read_buffer(fixture, buffer), *worst = found;
        for (size_t i = 0; i < items; i++)
            worst = found[i].x > worst->x ? &found[i] : worst;
        if (worst->x > function->bound || stride == 1)
            print_message("%s: %.2f ulp of %g at x = %a\n", function->expression, worst->x, function->bound,
                          worst->y);
        wrong += worst->x > function->bound || worst->x == 0;
    }
    assert_int_equal(wrong, 0);
}

static void check_wide_formats(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    check_format(fixture, &float_format);
    check_format(fixture, &double_format);
    fixture_close(fixture);
}

/* Without AVX-512, and without fused multiply-adds, the functions take other paths. */
static void older_processors_keep_the_bounds(void **state)
{
    assert_succeeded(run_child(*state, check_wide_formats, STRINGS(OLDER_ISA)));
    assert_succeeded(run_child(*state, check_wide_formats, STRINGS(OLDEST_ISA)));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE_WITH(half_functions_keep_their_bounds, NEEDS_HALVES),
                     ON_EACH_DEVICE(float_functions_keep_their_bounds),
                     ON_EACH_DEVICE_WITH(double_functions_keep_their_bounds, NEEDS_DOUBLES),
                     ON_EACH_DEVICE_WITH(floats_agree_with_doubles, NEEDS_DOUBLES),
                     ON_CPU(older_processors_keep_the_bounds));
}
