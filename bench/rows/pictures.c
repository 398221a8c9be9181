/* Kernels that draw or filter pictures. */
#include "rows.h"

#include <stdlib.h>

enum { ESCAPE_LIMIT = 256, SPHERES = 16 };

static const float rotation_cosine = 0.96F, rotation_sine = 0.28F;

static double expect_mandelbrot(const struct job *job, size_t i)
{
    size_t row = i / job->n, column = i % job->n;
    double step = 2.5 / job->n, cx = (double)column * step - 2, cy = (double)row * step - 1.25, x = 0, y = 0;
    int count = 0;

    for (; count < ESCAPE_LIMIT && x * x + y * y <= 4; count++) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return count;
}

static void mandelbrot(struct job *job)
{
    int n = job_size(job, 64, 512, 4096);
    cl_mem out = output_buffer(job, ELEMENT_UINT, n * n, expect_mandelbrot);

    LAUNCH(job, RANGE_2D(n, n, 16, 16), ARG(out), ARG(n), ARG(ESCAPE_LIMIT));
    job->output.outliers = 0.01;
    job->work.float_operations = 8 * 68.0 * n * n; /* A pixel takes 68 rounds on average. */
}

struct sphere {
    float x, y, z, radius, albedo;
};

struct vector {
    double x, y, z;
};

static double dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static struct vector add_scaled(struct vector a, double factor, struct vector b)
{
    return (struct vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static struct vector normalise(struct vector a)
{
    return add_scaled((struct vector){0}, 1 / sqrt(dot(a, a)), a);
}

static struct vector from_centre(const struct sphere *sphere, struct vector point)
{
    return add_scaled(point, -1, (struct vector){sphere->x, sphere->y, sphere->z});
}

/* Returns the first sphere on the ray, if any, and moves `point` there. */
static const struct sphere *trace(const struct sphere *spheres, struct vector *point, struct vector direction)
{
    const struct sphere *hit = NULL;
    double nearest = INFINITY;

    for (const struct sphere *sphere = spheres; sphere < spheres + SPHERES; sphere++) {
        struct vector offset = from_centre(sphere, *point);
        double along = -dot(offset, direction);
        double distance = along - sqrt(along * along - dot(offset, offset) + sphere->radius * sphere->radius);
        if (distance > 0.01 && distance < nearest) {
            nearest = distance;
            hit = sphere;
        }
    }
    *point = add_scaled(*point, nearest, direction);
    return hit;
}

static double expect_ray(const struct job *job, size_t i)
{
    size_t row = i / job->n, column = i % job->n;
    struct vector light = {0.48, 0.6, -0.64}, point = {0};
    struct vector direction =
        normalise((struct vector){(double)column / job->n - 0.5, (double)row / job->n - 0.5, 1});
    double brightness = 0;

    for (int bounce = 0; bounce < 3; bounce++) {
        const struct sphere *sphere = trace(job->inputs[0], &point, direction);
        if (!sphere)
            return brightness + ldexp(0.2, -bounce);
        struct vector normal = normalise(from_centre(sphere, point)), shadow = point;
        if (!trace(job->inputs[0], &shadow, light))
            brightness += ldexp(sphere->albedo * fmax(dot(normal, light), 0), -bounce);
        direction = add_scaled(direction, -2 * dot(direction, normal), normal);
    }
    return brightness;
}

static void ray_tracer(struct job *job)
{
    static struct sphere scene[SPHERES];
    int n = job_size(job, 64, 512, 4096);

    for (int i = 0; i < SPHERES; i++) {
        int row = i / 4, column = i % 4;
        scene[i] =
            (struct sphere){2.1F * (float)column - 3.15F, 2.1F * (float)row - 3.15F, (float)(8 + i % 3),
                            0.8F + 0.05F * (float)(i % 5), 0.4F + 0.03F * (float)i};
    }
    cl_mem spheres = input_from(job, scene, sizeof scene);
    cl_mem picture = output_buffer(job, ELEMENT_FLOAT, n * n, expect_ray);
    LAUNCH(job, RANGE_2D(n, n, 8, 8), ARG(spheres), ARG(picture), ARG(SPHERES), ARG(n));
    job->output.tolerance = 2e-3;
    job->output.outliers = 0.01;
}

static double expect_blend(const struct job *job, size_t i)
{
    const cl_uchar *top = job->inputs[0], *bottom = job->inputs[1];

    return bottom[i] + (top[i] - bottom[i]) * top[i | 3] / 255.0;
}

static void blend_pixels(struct job *job)
{
    int n = job_size(job, 1000, 1920 * 1080, 7680 * 4320);
    cl_mem top = input_random(job, ELEMENT_UCHAR, 4 * n), bottom = input_random(job, ELEMENT_UCHAR, 4 * n);
    cl_mem out = output_buffer(job, ELEMENT_UCHAR, 4 * n, expect_blend);

    LAUNCH(job, RANGE_1D(n, 256), ARG(top), ARG(bottom), ARG(out), ARG(n));
    job->output.tolerance = 0.501;
    job->work.bytes = 12.0 * n;
}

static double expect_grey(const struct job *job, size_t i)
{
    const cl_uchar *rgb = (const cl_uchar *)job->inputs[0] + 3 * i;

    return floor((77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2]) / 256.0);
}

static void rgb_to_grey(struct job *job)
{
    int n = job_size(job, 1000, 3840 * 2160, 7680 * 4320);
    cl_mem rgb = input_random(job, ELEMENT_UCHAR, 3 * n);
    cl_mem grey = output_buffer(job, ELEMENT_UCHAR, n, expect_grey);

    LAUNCH(job, RANGE_1D(n, 0), ARG(rgb), ARG(grey), ARG(n));
    job->work.bytes = 4.0 * n;
}

/* Returns pixel `tap` of the 3 by 3 window around pixel i. The input picture has a border. */
static int window_pixel(const struct job *job, size_t i, int tap)
{
    return ((const cl_uchar *)job->inputs[0])[(i / job->n + tap / 3) * (job->n + 2) + i % job->n + tap % 3];
}

static void filter_bytes(struct job *job, size_t local_width, size_t local_height,
                         reference_function *reference)
{
    int n = job->n;
    cl_mem in = input_random(job, ELEMENT_UCHAR, (n + 2) * (n + 2));
    cl_mem out = output_buffer(job, ELEMENT_UCHAR, n * n, reference);

    LAUNCH(job, RANGE_2D(n, n, local_width, local_height), ARG(in), ARG(out), ARG(n), ARG(n));
    job->work.bytes = 2.0 * n * n;
}

static double expect_sobel(const struct job *job, size_t i)
{
    int across = 0, down = 0;

    for (int tap = 0; tap < 9; tap++) {
        int x = tap % 3 - 1, y = tap / 3 - 1;
        across += x * (2 - abs(y)) * window_pixel(job, i, tap);
        down += y * (2 - abs(x)) * window_pixel(job, i, tap);
    }
    return fmin(floor((abs(across) + abs(down)) / 4.0), 255);
}

static void sobel(struct job *job)
{
    job_size(job, 50, 2000, 8000);
    filter_bytes(job, 4, 16, expect_sobel);
}

static double expect_median(const struct job *job, size_t i)
{
    int median = 0;

    for (int tap = 0; tap < 9; tap++) {
        int value = window_pixel(job, i, tap), below = 0;
        for (int other = 0; other < 9; other++)
            below += window_pixel(job, i, other) < value;
        if (below <= 4)
            median = MAX(median, value);
    }
    return median;
}

static void median(struct job *job)
{
    job_size(job, 50, 500, 4000);
    filter_bytes(job, 15, 9, expect_median);
}

static size_t texel_index(const struct job *job, int x, int y, size_t channel)
{
    return 4 * ((size_t)clamp_index(y, job->n) * job->n + clamp_index(x, job->n)) + channel;
}

static double expect_rotation(const struct job *job, size_t i)
{
    const cl_uchar *in = job->inputs[0];
    size_t row = i / 4 / job->n, column = i / 4 % job->n;
    double middle = (job->n - 1) / 2.0, px = (double)column - middle, py = (double)row - middle, sum = 0;
    double x = rotation_cosine * px - rotation_sine * py + middle;
    double y = rotation_sine * px + rotation_cosine * py + middle;

    for (int tap = 0; tap < 4; tap++) {
        int tap_x = (int)floor(x) + tap % 2, tap_y = (int)floor(y) + tap / 2;
        sum += (1 - fabs(x - tap_x)) * (1 - fabs(y - tap_y)) * in[texel_index(job, tap_x, tap_y, i % 4)];
    }
    return sum;
}

static void image_rotate(struct job *job)
{
    int n = job_size(job, 32, 768, 4096);
    cl_mem in = input_image(job, ELEMENT_UCHAR, n),
           out = output_image(job, ELEMENT_UCHAR, n, expect_rotation);

    LAUNCH(job, RANGE_2D(n, n, 16, 16), ARG(in), ARG(out), ARG(rotation_cosine), ARG(rotation_sine));
    job->output.tolerance = 2.5; /* Texture hardware has 8-bit weights. */
    job->work.bytes = 8.0 * n * n;
}

static double expect_image_blur(const struct job *job, size_t i)
{
    const float *in = job->inputs[0];
    int x = (int)(i / 4 % job->n), y = (int)(i / 4 / job->n);
    double sum = 0;

    for (int tap = 0; tap < 9; tap++)
        sum += in[texel_index(job, x + tap % 3 - 1, y + tap / 3 - 1, i % 4)];
    return sum / 9;
}

static void image_blur(struct job *job)
{
    int n = job_size(job, 32, 640, 2816);
    cl_mem in = input_image(job, ELEMENT_FLOAT, n);
    cl_mem out = output_image(job, ELEMENT_FLOAT, n, expect_image_blur);

    LAUNCH(job, RANGE_2D(n, n, 0, 0), ARG(in), ARG(out));
    job->work.bytes = 32.0 * n * n;
}

const struct row picture_rows[] = {
    {"mandelbrot", mandelbrot},     {"ray_tracer", ray_tracer}, {"blend_pixels", blend_pixels},
    {"rgb_to_grey", rgb_to_grey},   {"sobel", sobel},           {"median", median},
    {"image_rotate", image_rotate}, {"image_blur", image_blur}, {0},
};
