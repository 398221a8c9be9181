/* Prints the report of `weft explain`. */
#pragma once

#include "CL/cl_weft.h"
#include "base/common.h"

/* The driver's name for the text that was built. */
#define SOURCE_NAME "<source>"

struct explained_kernel {
    const char *name;
    cl_explanation_weft code; /* Its remarks are in source order. */
};

struct listing {
    const char *path, *source, *device;
    bool is_gpu;
    bool has_one_kernel; /* The file has one kernel, however many were asked for. */
    const struct explained_kernel *kernels;
    size_t kernel_count;
};

void listing_print(const struct listing *listing);
void listing_print_json(const struct listing *listing);
