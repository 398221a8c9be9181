/* The list of candidates that a back end builds in its `propose` function (see struct variant_functions). */
#pragma once

#include "base/assert.h"
#include "devices/variants/variants.h"

struct proposals {
    struct specialization *items; /* There is room for MAX_CANDIDATES. */
    size_t count;
};

/* Appends a copy of `model`, and returns it for the caller to change. */
static inline struct specialization *proposals_add(struct proposals *proposals,
                                                   const struct specialization *model)
{
    WEFT_ASSERT(proposals->count < MAX_CANDIDATES);
    proposals->items[proposals->count] = *model;
    return &proposals->items[proposals->count++];
}
