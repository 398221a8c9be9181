/* Predicts whether another launch will follow at once, from the kernels that came before. A stream holds a
 * launch back for a batch only then, so that a launch which is the last for a while starts without delay.
 *
 * A *run* is a series of launches in quick succession with no other op among them. Each beginning of a run
 * has a saturating counter, as in a processor's branch predictor. */
#pragma once

#include "base/common.h"

enum { PREDICTOR_ENTRIES = 4096 };

struct predictor_entry {
    uint16_t tag;
    uint8_t confidence;
};

/* Starts zeroed. */
struct predictor {
    uint64_t history; /* A hash of the kernels of the current run. */
    const void *first_kernel;
    unsigned length;
    struct predictor_entry entries[PREDICTOR_ENTRIES];
};

/* Whether a launch of `kernel` would start a new run. An endless run is cut where its first kernel comes
 * again, so that the iterations of a loop give the same few runs. */
bool predictor_starts_run(const struct predictor *predictor, const void *kernel);

/* Notes a launch, and returns whether another is expected to follow it. */
bool predictor_add(struct predictor *predictor, const void *kernel);

/* Ends the run: by another kind of op or a flush, or by a pause, which makes a wrong prediction cost more. */
void predictor_end_run(struct predictor *predictor, bool is_pause);

/* Returns the hash of a sequence of pointers, given that of all but the last. Its upper bits are the best. */
static inline uint64_t hash_pointer(uint64_t hash, const void *pointer)
{
    return ((hash ^ hash >> 29) + (uintptr_t)pointer) * 0x9E3779B97F4A7C15;
}
