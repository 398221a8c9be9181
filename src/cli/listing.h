/* Prints the report of `weft explain`. */
#pragma once

#include "CL/cl_weft.h"
#include "cli/command.h"

#include <string.h>

/* The driver's name for the text that was built. */
#define SOURCE_NAME "<source>"

struct explained_kernel {
    const char *name, *device;
    bool is_gpu;
    cl_explanation_weft code; /* Its remarks are in source order. */

    /* The rest is only for a kernel that a program ran. `code` is the variant that took the most time. */
    uint64_t calls, variant_count;
    double microseconds, variant_microseconds;
    const char *saved_path;
    const char *range; /* The sizes of that variant's longest launch. */
};

struct listing {
    const struct explained_kernel *kernels;
    size_t kernel_count;
    const char *path; /* The name under which SOURCE_NAME is shown. */
    bool is_program;

    /* These are for a file. */
    const char *source;
    bool has_one_kernel; /* The file has one kernel, however many were asked for. */

    /* These are for a program. They cover all of its kernels, explained or not. */
    int status;
    size_t launched_count;
    double microseconds;
};

/* In a listing, the name of a remark's file is followed in memory by the file's text, which may be empty. */
static inline const char *listing_file_text(const char *file)
{
    return file + strlen(file) + 1;
}

/* Prints the listing in the form that the request asks for: as text, as JSON or as code. */
void listing_print(const struct listing *listing, const struct request *request);
