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

/* Proposes variants in which a thread of a GPU runs several work-items. The GPU holds `resident_threads` at
 * once. */
void proposals_add_wide(struct proposals *proposals, const struct launch_header *header,
                        uint64_t resident_threads);

/* Gives another shape of block to try for a kernel that does not observe its groups. Returns false if the
 * range is too narrow for it. */
bool proposals_other_block(const struct launch_header *header, uint16_t shape[3]);
