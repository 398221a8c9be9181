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
    struct bytes files;   /* names, each ending with a NUL */
    struct bytes ir, assembly;
};

void explanation_free(struct explanation *explanation);
