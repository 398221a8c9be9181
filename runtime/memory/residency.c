/* Keeps the runs of a storage in a sorted array, splitting and merging them as their sets change. */
#include "runtime/memory/residency.h"

#include "base/assert.h"

#include <stdlib.h>
#include <string.h>

void residency_init(struct residency *residency, size_t size, uint64_t memory_nodes)
{
    residency->runs = residency->first_runs;
    residency->capacity = COUNT_OF(residency->first_runs);
    residency->count = 1;
    residency->runs[0] = (struct residency_run){0, size, memory_nodes};
}

void residency_free(struct residency *residency)
{
    if (residency->runs != residency->first_runs)
        free(residency->runs);
}

/* Returns the index of the run that holds the byte, or the number of runs for the offset of the end. */
static size_t run_at(const struct residency *residency, size_t offset)
{
    size_t low = 0, high = residency->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (residency->runs[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool residency_find_missing(const struct residency *residency, size_t start, size_t end,
                            uint64_t memory_nodes, struct residency_run *missing)
{
    for (size_t i = run_at(residency, start); i < residency->count && residency->runs[i].start < end; i++) {
        struct residency_run run = residency->runs[i];
        if (run.memory_nodes && !(run.memory_nodes & memory_nodes)) {
            *missing = (struct residency_run){MAX(run.start, start), MIN(run.end, end), run.memory_nodes};
            return true;
        }
    }
    return false;
}

/* A change splits at most two runs: one at each end of its range. */
static bool make_room_for_two(struct residency *residency)
{
    if (residency->count + 2 <= residency->capacity)
        return true;

    struct residency_run *runs = malloc(2 * residency->capacity * sizeof *runs);
    if (!runs)
        return false;
    memcpy(runs, residency->runs, residency->count * sizeof *runs);
    residency_free(residency);
    residency->runs = runs;
    residency->capacity *= 2;
    return true;
}

/* Splits a run if need be, so that one starts at `offset`, and returns that one's index. */
static size_t split_at(struct residency *residency, size_t offset)
{
    size_t index = run_at(residency, offset);
    struct residency_run *run = &residency->runs[index];
    if (index == residency->count || run->start == offset)
        return index;

    WEFT_ASSERT(residency->count < residency->capacity);
    memmove(run + 1, run, (residency->count - index) * sizeof *run);
    residency->count++;
    run[0].end = run[1].start = offset;
    return index + 1;
}

/* Merges the neighbours with equal sets among the runs [first, end). */
static void merge(struct residency *residency, size_t first, size_t end)
{
    struct residency_run *runs = residency->runs;
    size_t kept = first + 1;
    for (size_t i = first + 1; i < end; i++) {
        if (runs[i].memory_nodes == runs[kept - 1].memory_nodes)
            runs[kept - 1].end = runs[i].end;
        else
            runs[kept++] = runs[i];
    }
    memmove(runs + kept, runs + end, (residency->count - end) * sizeof *runs);
    residency->count -= end - kept;
}

bool residency_change(struct residency *residency, size_t start, size_t end, uint64_t kept, uint64_t added)
{
    WEFT_ASSERT(start <= end && end <= residency->runs[residency->count - 1].end);
    const struct residency_run *run = &residency->runs[run_at(residency, start)];
    if (run->end >= end && ((run->memory_nodes & kept) | added) == run->memory_nodes)
        return true;
    if (!make_room_for_two(residency))
        return false;

    size_t first = split_at(residency, start);
    size_t after = split_at(residency, end);
    for (size_t i = first; i < after; i++)
        residency->runs[i].memory_nodes = (residency->runs[i].memory_nodes & kept) | added;
    merge(residency, first ? first - 1 : 0, MIN(after + 1, residency->count));
    return true;
}
