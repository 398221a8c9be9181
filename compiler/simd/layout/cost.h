/* Estimates by which one layout is preferred to another. A loop counts several times what is around it. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* The time that one vector takes, and that one work-item would take on its own, in about cycles. */
float cost_of_item(const struct analyses *analyses);
float cost_of_vector(const struct analyses *analyses);

/* Per work-item, in bits that the vector unit must handle. */
struct workload {
    float on_scalars, on_vectors; /* arithmetic on the kernel's scalar and vector types */
    float vector_accesses;        /* which need shuffles unless it is packed */
    float crossings;              /* moves between components, which need shuffles if it is */
    float scattered;              /* accesses that go lane by lane at any width */
    float scattered_stores;
    float solitary; /* of those, the ones that lanes gain nothing by making together */
    float strided;  /* and those in which each lane has a row of global memory to itself */
    float live;     /* held in registers at a time, where most of the work is */
    float in_loops, in_divergent_loops; /* the share of all work that is there */
    unsigned size;                      /* in instructions, each counted once */
};

struct workload cost_survey(const struct analyses *analyses);
