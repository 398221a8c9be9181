/* What the compiler noticed about one kernel variant, for `weft explain`. */
#pragma once

#include "base/bytes.h"

/* How the work-items of one vector or warp differ at an instruction. */
enum remark_kind {
    REMARK_UNIFORM_ACCESS,
    REMARK_CONTIGUOUS_ACCESS,
    REMARK_STRIDED_ACCESS,
    REMARK_GATHERED_ACCESS,
    REMARK_DIVERGENT_BRANCH,
    REMARK_DIVERGENT_LOOP,
    REMARK_LANE_BY_LANE,
    /* Each vector is tested at run time, and its access is gathered unless it has the named pattern. */
    REMARK_UNIFORM_OR_GATHERED_ACCESS,
    REMARK_CONTIGUOUS_OR_GATHERED_ACCESS,
    REMARK_STRIDED_OR_GATHERED_ACCESS,
    REMARK_KIND_COUNT,
};

struct remark {
    enum remark_kind kind;
    uint32_t line, column;
    uint32_t is_store;
    int64_t stride; /* in bytes */
    uint64_t file;  /* where its name starts in `files` */
};

/* The caller zeroes an explanation, and frees it with explanation_free. */
struct explanation {
    struct bytes remarks; /* of struct remark, for the program's own source; each once */
    /* For each file, its name and then its text, each with a NUL. The text is empty unless it is embedded in
     * the debug information. */
    struct bytes files;
    uint32_t totals[REMARK_KIND_COUNT]; /* The number of instructions of each kind, with or without a line. */
    struct bytes width_reason;
    struct bytes ir, assembly;
};

void explanation_free(struct explanation *explanation);
