/* Keeps the predictor's counters in a direct-mapped table. */
#include "devices/cuda/stream/predictor.h"

enum { SHORTEST_CUT_RUN = 24, LONGEST_RUN = 64, CONFIDENT = 2, MOST_CONFIDENCE = 3 };

static struct predictor_entry *current_entry(struct predictor *predictor)
{
    struct predictor_entry *entry = &predictor->entries[(predictor->history >> 32) % PREDICTOR_ENTRIES];
    uint16_t tag = predictor->history >> 48;
    if (entry->tag != tag)
        *entry = (struct predictor_entry){tag, 0};
    return entry;
}

bool predictor_starts_run(const struct predictor *predictor, const void *kernel)
{
    return !predictor->length || predictor->length == LONGEST_RUN ||
           (predictor->length >= SHORTEST_CUT_RUN && kernel == predictor->first_kernel);
}

bool predictor_add(struct predictor *predictor, const void *kernel)
{
    if (predictor->length) {
        struct predictor_entry *previous = current_entry(predictor);
        previous->confidence += previous->confidence < MOST_CONFIDENCE;
    }
    if (predictor_starts_run(predictor, kernel)) {
        predictor->history = predictor->length = 0;
        predictor->first_kernel = kernel;
    }
    predictor->history = hash_pointer(predictor->history, kernel);
    predictor->length++;
    return current_entry(predictor)->confidence >= CONFIDENT;
}

void predictor_end_run(struct predictor *predictor, bool is_pause)
{
    if (!predictor->length)
        return;
    struct predictor_entry *last = current_entry(predictor);
    last->confidence = is_pause || !last->confidence ? 0 : last->confidence - 1;
    predictor->length = 0;
}
