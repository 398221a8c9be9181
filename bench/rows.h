/* The rows of the benchmark. A kernel's row has the name of its file in kernels/. */
#pragma once

#include "job.h"

struct row {
    const char *name;
    void (*prepare)(struct job *job);
};

/* Each list ends with an empty row. */
extern const struct row streaming_rows[], stencil_rows[], matrix_rows[], group_rows[], particle_rows[],
    maths_rows[], integer_rows[], picture_rows[];
#define KERNEL_ROW_LISTS                                                                            \
    streaming_rows, stencil_rows, matrix_rows, group_rows, particle_rows, maths_rows, integer_rows, \
        picture_rows
extern const struct row peak_rows[], runtime_rows[];

/* These rows are timed from their source to their first result. */
extern const struct row long_source_rows[];

/* The reference for a row whose output equals its first input, as words. */
double expect_copy(const struct job *job, size_t index);

static inline int clamp_index(int index, int count)
{
    return MIN(MAX(index, 0), count - 1);
}
