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

const struct row long_source_rows[] = {
    {"build_30_lines", statements_30},
    {"build_300_lines", statements_300},
    {0},
};
