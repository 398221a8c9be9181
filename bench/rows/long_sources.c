/* Generated kernels that show how build time grows with size. */
#include "rows.h"

#include <stdio.h>

enum { ITEMS = 64, BYTES_PER_STATEMENT = 128 };

static double expect_statements(const struct job *job, size_t item)
{
    const cl_uint *in = job->inputs[0];
    cl_uint x = in[item], y = item;

    for (int i = 0; i < job->n; i++) {
        if (i % 4)
            x = (x ^ x >> 15) * (random_word(i) | 1) + y;
        else if (x & 1 << i % 29)
            y += in[(x + i) % ITEMS];
    }
    return x;
}

static void prepare_statements(struct job *job, int count)
{
    char *source = job_memory(job, (count + 4) * BYTES_PER_STATEMENT), *end = source;

    end += sprintf(end, "kernel void statements(global const uint *in, global uint *out) {\n"
                        "uint y = get_global_id(0), x = in[y];\n");
    for (int i = 0; i < count; i++) {
        if (i % 4)
            end += sprintf(end, "x = (x ^ x >> 15) * %uu + y;\n", random_word(i) | 1);
        else
            end += sprintf(end, "if (x & %d) y += in[(x + %d) %% %d];\n", 1 << i % 29, i, ITEMS);
    }
    sprintf(end, "out[get_global_id(0)] = x; }\n");

    job->n = count;
    cl_mem in = input_random(job, ELEMENT_UINT, ITEMS);
    cl_mem out = output_buffer(job, ELEMENT_UINT, ITEMS, expect_statements);
    job_build_source(job, source, "statements");
    LAUNCH(job, RANGE_1D(ITEMS, ITEMS), ARG(in), ARG(out));
}

static void statements_30(struct job *job)
{
    prepare_statements(job, 30);
}

static void statements_300(struct job *job)
{
    prepare_statements(job, 300);
}

/* Builds and launches a kernel that repeats `statement`, a macro's body in which J counts from 0. */
static void prepare_repeated(struct job *job, int count, const char *statement,
                             double (*expect)(const struct job *, size_t))
{
    char *source = job_memory(job, (count + 4) * BYTES_PER_STATEMENT), *end = source;

    end += sprintf(end,
                   "#define STEP(J) %s\n"
                   "kernel void repeated(global const uint *in, global uint *out) {\n"
                   "local uint shared[%d]; uint id = get_global_id(0), x = in[id];\n",
                   statement, ITEMS);
    for (int i = 0; i < count; i++)
        end += sprintf(end, "STEP(%d)\n", i);
    sprintf(end, "out[id] = x; }\n");

    job->n = count;
    cl_mem in = input_random(job, ELEMENT_UINT, ITEMS);
    cl_mem out = output_buffer(job, ELEMENT_UINT, ITEMS, expect);
    job_build_source(job, source, "repeated");
    LAUNCH(job, RANGE_1D(ITEMS, ITEMS), ARG(in), ARG(out));
}

static double expect_loops(const struct job *job, size_t item)
{
    const cl_uint *in = job->inputs[0];
    cl_uint x = in[item];

    for (int j = 0; j < job->n; j++)
        for (cl_uint i = 0, count = x & 3; i < count; i++)
            x = 3 * x + in[(x + j) % ITEMS];
    return x;
}

static void loops_300(struct job *job)
{
    prepare_repeated(job, 300, "for (uint i = 0, n = x & 3; i < n; i++) x = 3 * x + in[(x + J) % 64];",
                     expect_loops);
}

static double expect_barriers(const struct job *job, size_t item)
{
    const cl_uint *in = job->inputs[0];
    cl_uint x[2][ITEMS];

    for (int id = 0; id < ITEMS; id++)
        x[0][id] = in[id];
    for (int j = 0; j < job->n; j++)
        for (int id = 0; id < ITEMS; id++)
            x[(j + 1) % 2][id] = 2 * x[j % 2][id] + x[j % 2][(id + j) % ITEMS];
    return x[job->n % 2][item];
}

static void barriers_300(struct job *job)
{
    prepare_repeated(job, 150,
                     "shared[id] = x; barrier(CLK_LOCAL_MEM_FENCE); "
                     "x = 2 * x + shared[(id + J) % 64]; barrier(CLK_LOCAL_MEM_FENCE);",
                     expect_barriers);
}

const struct row long_source_rows[] = {
    {"build_30_lines", statements_30},
    {"build_300_lines", statements_300},
    {"build_300_loops", loops_300},
    {"build_300_barriers", barriers_300},
    {0},
};
