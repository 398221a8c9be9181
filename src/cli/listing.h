/* Prints what `weft explain` has learnt. */
#pragma once

#include "CL/cl_weft.h"
#include "base/common.h"

/* The driver's name for the text that was built. */
#define SOURCE_NAME "<source>"

struct explained_kernel {
    const char *name;
    cl_explanation_weft code; /* its remarks are in the order of the source */
};

struct listing {
    const char *path, *source, *device;
    bool is_gpu;
    bool has_one_kernel; /* the file, whichever kernels were asked for */
    const struct explained_kernel *kernels;
    size_t kernel_count;
};

void listing_print(const struct listing *listing);
void listing_print_json(const struct listing *listing);
