/* A sorted array of runs. */
#include "runtime/validity.h"

#include <stdlib.h>
#include <string.h>

void validity_init(struct validity *validity, size_t size, uint64_t domains)
{
    validity->runs = validity->first_runs;
    validity->capacity = COUNT_OF(validity->first_runs);
    validity->count = 1;
    validity->runs[0] = (struct validity_run){0, size, domains};
}

void validity_free(struct validity *validity)
{
    if (validity->runs != validity->first_runs)
        free(validity->runs);
}

/* The run that holds the byte, or the count for the byte after the last. */
static size_t run_at(const struct validity *validity, size_t offset)
{
    size_t low = 0, high = validity->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (validity->runs[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool validity_find_missing(const struct validity *validity, size_t start, size_t end, uint64_t domains,
                           struct validity_run *missing)
{
    for (size_t i = run_at(validity, start); i < validity->count && validity->runs[i].start < end; i++) {
        struct validity_run run = validity->runs[i];
        if (run.domains && !(run.domains & domains)) {
            *missing = (struct validity_run){MAX(run.start, start), MIN(run.end, end), run.domains};
            return true;
        }
    }
    return false;
}

static bool make_room_for_two(struct validity *validity)
{
    if (validity->count + 2 <= validity->capacity)
        return true;

    struct validity_run *runs = malloc(2 * validity->capacity * sizeof *runs);
    if (!runs)
        return false;
    memcpy(runs, validity->runs, validity->count * sizeof *runs);
    validity_free(validity);
    validity->runs = runs;
    validity->capacity *= 2;
    return true;
}

/* Makes a run start at `offset`, and returns its index. */
static size_t split_at(struct validity *validity, size_t offset)
{
    size_t index = run_at(validity, offset);
    struct validity_run *run = &validity->runs[index];
    if (index == validity->count || run->start == offset)
        return index;

    memmove(run + 1, run, (validity->count++ - index) * sizeof *run);
    run[0].end = run[1].start = offset;
    return index + 1;
}

/* Joins equal neighbours among the runs [first, end). */
static void merge(struct validity *validity, size_t first, size_t end)
{
    struct validity_run *runs = validity->runs;
    size_t kept = first + 1;
    for (size_t i = first + 1; i < end; i++) {
        if (runs[i].domains == runs[kept - 1].domains)
            runs[kept - 1].end = runs[i].end;
        else
            runs[kept++] = runs[i];
    }
    memmove(runs + kept, runs + end, (validity->count - end) * sizeof *runs);
    validity->count -= end - kept;
}

bool validity_change(struct validity *validity, size_t start, size_t end, uint64_t kept, uint64_t added)
{
    const struct validity_run *run = &validity->runs[run_at(validity, start)];
    if (run->end >= end && ((run->domains & kept) | added) == run->domains)
        return true;
    if (!make_room_for_two(validity))
        return false;

    size_t first = split_at(validity, start);
    size_t after = split_at(validity, end);
    for (size_t i = first; i < after; i++)
        validity->runs[i].domains = (validity->runs[i].domains & kept) | added;
    merge(validity, first ? first - 1 : 0, MIN(after + 1, validity->count));
    return true;
}
