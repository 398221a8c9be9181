/* Creates a job's inputs and outputs. Random inputs are slices of pools that all jobs share, because at GPU
 * sizes filling fresh memory would take longer than everything else. */
#include "job.h"

#include <stdlib.h>

enum { POOL_BYTES = 1 << 30, WINDOW_STEP = 64 * 1031 };

static struct pool {
    void *elements;
    size_t filled;
} pools[ELEMENT_DOUBLE + 1];

uint32_t random_word(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15U;

    bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9U;
    return (bits ^ bits >> 29) >> 24;
}

size_t element_size(enum element element)
{
    return (size_t[]){sizeof(cl_uchar), sizeof(cl_uint), sizeof(cl_float), sizeof(cl_double)}[element];
}

static const void *random_elements(const struct job *job, enum element element, size_t count)
{
    if (element == ELEMENT_UCHAR) {
        element = ELEMENT_UINT;
        count = divide_up(count, sizeof(cl_uint));
    }
    struct pool *pool = &pools[element];
    size_t start = (size_t)job->input_count * WINDOW_STEP, size = element_size(element);

    if (!pool->elements)
        pool->elements = malloc(POOL_BYTES);
    if (!pool->elements || (start + count) * size > POOL_BYTES)
        job_fail("out of memory");
    for (size_t i = pool->filled; i < start + count; i++) {
        if (element == ELEMENT_UINT)
            ((cl_uint *)pool->elements)[i] = random_word(i);
        else if (element == ELEMENT_FLOAT)
            ((float *)pool->elements)[i] = (float)(random_word(i) >> 8) * 0x1p-24F;
        else
            ((double *)pool->elements)[i] = random_word(i) * 0x1p-32;
    }
    pool->filled = MAX(pool->filled, start + count);
    return (char *)pool->elements + start * size;
}

static void release_memory(void *memory)
{
    clReleaseMemObject(memory);
}

static cl_mem create_buffer(struct job *job, cl_mem_flags flags, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(job->target->context, flags, size, NULL, &status);

    job_check(status, "clCreateBuffer");
    job_own(job, buffer, release_memory);
    return buffer;
}

static cl_mem create_image(struct job *job, cl_mem_flags flags, enum element element, size_t side)
{
    cl_image_format format = {CL_RGBA, element == ELEMENT_UCHAR ? CL_UNORM_INT8 : CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    cl_int status;
    cl_mem image = clCreateImage(job->target->context, flags, &format, &shape, NULL, &status);

    job_check(status, "clCreateImage");
    job_own(job, image, release_memory);
    return image;
}

cl_mem input_from(struct job *job, const void *bytes, size_t size)
{
    cl_mem buffer = create_buffer(job, CL_MEM_READ_ONLY, size);

    CHECK(clEnqueueWriteBuffer(job->target->queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    job->inputs[job->input_count++] = bytes;
    return buffer;
}

cl_mem input_random(struct job *job, enum element element, size_t count)
{
    return input_from(job, random_elements(job, element, count), count * element_size(element));
}

cl_mem input_image(struct job *job, enum element element, size_t side)
{
    const void *pixels = random_elements(job, element, 4 * side * side);
    cl_mem image = create_image(job, CL_MEM_READ_ONLY, element, side);

    CHECK(clEnqueueWriteImage(job->target->queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){side, side, 1},
                              0, 0, pixels, 0, NULL, NULL));
    job->inputs[job->input_count++] = pixels;
    return image;
}

static cl_mem set_output(struct job *job, struct output output)
{
    output.tolerance = output.element == ELEMENT_FLOAT ? 1e-5 : output.element == ELEMENT_DOUBLE ? 1e-12 : 0;
    job->output = output;
    return output.memory;
}

cl_mem output_buffer(struct job *job, enum element element, size_t count, reference_function *reference)
{
    cl_mem buffer = create_buffer(job, CL_MEM_READ_WRITE, count * element_size(element));

    return set_output(job, (struct output){buffer, element, count, .reference = reference});
}

cl_mem output_image(struct job *job, enum element element, size_t side, reference_function *reference)
{
    cl_mem image = create_image(job, CL_MEM_WRITE_ONLY, element, side);

    return set_output(job, (struct output){image, element, 4 * side * side, side, .reference = reference});
}
