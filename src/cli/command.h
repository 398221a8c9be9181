/* The subcommands of `weft`, and what the command line asks of them. */
#pragma once

#include "base/common.h"

enum exit_status {
    EXIT_FAULT = 1, /* The user's kernels have a fault, or the command failed. */
    EXIT_USAGE = 2,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* The parsed command line. A text is NULL unless its option was given. */
struct request {
    const char *device; /* "cpu" or "gpu" */
    const char *output, *emit, *kernel, *build_options;
    size_t local_size[3]; /* It is zeros unless it was given. */
    size_t top;           /* It is 0 unless it was given. */
    bool is_program;      /* The operands are a program and its arguments. */
    bool as_gpu, bounds_only, json;
    char **operands; /* The list ends with NULL. */
};

/* Each subcommand returns the exit status. */
int command_run(const struct request *request);
int command_info(const struct request *request);
int command_check(const struct request *request);
int command_explain(const struct request *request);
int command_trace(const struct request *request);
int command_cache(const struct request *request);

/* The part of command_explain that runs a program. */
int explain_program(const struct request *request);
