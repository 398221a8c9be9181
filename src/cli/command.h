/* The subcommands of `weft`, and what the command line asks of them. */
#pragma once

#include "base/common.h"

enum exit_status {
    EXIT_FAULT = 1, /* in the user's kernels, or in doing what was asked */
    EXIT_USAGE = 2,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* Texts are NULL unless they were given. */
struct request {
    const char *device; /* "cpu" or "gpu" */
    const char *output, *emit, *kernel, *build_options;
    size_t local_size[3]; /* or zeros */
    bool as_gpu, bounds_only, json;
    char **operands; /* ends with NULL */
};

/* Each returns the exit status. */
int command_run(const struct request *request);
int command_info(const struct request *request);
int command_check(const struct request *request);
int command_explain(const struct request *request);
int command_trace(const struct request *request);
int command_cache(const struct request *request);
