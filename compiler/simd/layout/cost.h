/* The cost model by which layouts are compared. Code in a loop weighs several times as much as that around
 * it. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* These estimate the cycles that one work-item would take at width 1, and that one vector takes. */
float cost_of_item(const struct analyses *analyses);
float cost_of_vector(const struct analyses *analyses);

/* A summary of a kernel's work. Amounts are in bits that the vector unit handles for each work-item. */
struct workload {
    float on_scalars, on_vectors; /* Work on the kernel's scalar types, and on its vector types. */
    float vector_accesses;        /* Accesses to vector types, which need shuffles unless packed. */
    float crossings;              /* Moves between components, which need shuffles if packed. */
    float scattered;              /* Accesses and calls that take one operation per lane at any width. */
    float scattered_stores;
    float solitary;  /* The scattered accesses by which a lane walks memory in a divergent loop. */
    float strided;   /* The scattered accesses in which each lane has a row of global memory to itself. */
    float searching; /* The scattered loads of binary searches. */
    float live;      /* The bits that are live at once, averaged over the work. */
    float in_loops, in_divergent_loops; /* The fractions of all work that are in such loops. */
    unsigned size;                      /* The number of instructions, without weights for loops. */
};

struct workload cost_survey(const struct analyses *analyses);

/* Returns the width that suits such work, if it is not packed and the vectors are full (layout.c). */
unsigned layout_best_width(const struct simd *simd, const struct workload *work, unsigned native);

static inline bool workload_is_mostly_scattered(const struct workload *work)
{
    return work->scattered > 0.75F * (work->on_scalars + work->on_vectors);
}

/* The share that some blocks have in cost_of_item, cost_of_vector and the amounts of cost_survey. */
struct part_cost {
    float item, vector;
    struct workload work;
};

struct part_cost cost_of_part(const struct analysis *analysis, cfg_blocks blocks);
