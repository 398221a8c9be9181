/* Checks a job's output against its reference function: every element if time allows, and otherwise the
 * first, the last and a sample spread over the rest. Every floating-point element is also checked for having
 * been written. */
#include "job.h"

#include <stdlib.h>

/* A floating-point number that consists of POISON_BYTE is a NaN. */
enum { MIN_CHECKED = 256, POISON_BYTE = 0xFF };

static const double seconds_allowed[] = {
    [SCALE_SMALL] = INFINITY, [SCALE_CPU] = 0.04, [SCALE_GPU] = 0.02, [SCALE_MODEL] = 0.04};

void job_poison_output(const struct job *job)
{
    const struct output *output = &job->output;
    cl_command_queue queue = job->target->queue;

    if (output->image_side)
        CHECK(clEnqueueFillImage(queue, output->memory, (float[]){-1, -1, -1, -1}, (size_t[3]){0},
                                 (size_t[]){output->image_side, output->image_side, 1}, 0, NULL, NULL));
    else
        CHECK(clEnqueueFillBuffer(queue, output->memory, &(cl_uchar){POISON_BYTE}, 1, 0,
                                  output->count * element_size(output->element), 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static const void *download(const struct job *job)
{
    static void *copy;
    static size_t capacity;
    const struct output *output = &job->output;
    size_t size = output->count * element_size(output->element), side = output->image_side;

    if (size > capacity) {
        free(copy);
        capacity = 2 * size;
        copy = malloc(capacity);
    }
    if (!copy)
        job_fail("out of memory");
    if (side)
        CHECK(clEnqueueReadImage(job->target->queue, output->memory, CL_TRUE, (size_t[3]){0},
                                 (size_t[]){side, side, 1}, 0, 0, copy, 0, NULL, NULL));
    else
        CHECK(clEnqueueReadBuffer(job->target->queue, output->memory, CL_TRUE, 0, size, copy, 0, NULL, NULL));
    return copy;
}

static double element_at(const void *elements, enum element element, size_t index)
{
    switch (element) {
    case ELEMENT_UCHAR: return ((const cl_uchar *)elements)[index];
    case ELEMENT_UINT:  return ((const cl_uint *)elements)[index];
    case ELEMENT_FLOAT: return ((const float *)elements)[index];
    default:            return ((const double *)elements)[index];
    }
}

static void check_written(const struct output *output, const void *elements)
{
    if (output->element != ELEMENT_FLOAT && output->element != ELEMENT_DOUBLE)
        return;
    for (size_t i = 0; i < output->count; i++)
        if (isnan(element_at(elements, output->element, i)))
            job_fail("element %zu is not a number, or was never written", i);
}

static void compare(const struct job *job, const void *elements)
{
    const struct output *output = &job->output;
    const size_t prime_step = 2654435761U % output->count;
    double deadline = seconds_now() + seconds_allowed[job->target->scale];
    size_t checked = 0, wrong = 0, first_wrong = 0;

    for (; checked <= output->count; checked++) {
        size_t index = checked == 0 ? output->count - 1 : (checked - 1) * prime_step % output->count;
        double expected = output->reference(job, index);
        double scale = output->element == ELEMENT_UCHAR ? 1 : fmax(1, fabs(expected));
        if (!(fabs(element_at(elements, output->element, index) - expected) <= output->tolerance * scale) &&
            wrong++ == 0)
            first_wrong = index;
        if (checked >= MIN_CHECKED && checked % 64 == 0 && seconds_now() > deadline)
            break;
    }
    if ((double)wrong > output->outliers * (double)checked)
        job_fail("%zu of %zu elements are wrong; element %zu is %.10g, not %.10g", wrong, checked,
                 first_wrong, element_at(elements, output->element, first_wrong),
                 output->reference(job, first_wrong));
}

void job_check_output(const struct job *job)
{
    const void *elements = download(job);

    check_written(&job->output, elements);
    compare(job, elements);
}

double job_verify(struct job *job)
{
    if (!job->output.memory)
        return job_time(job, 1);

    job_poison_output(job);
    double seconds = job_time(job, 1);
    job_check_output(job);
    return seconds;
}
