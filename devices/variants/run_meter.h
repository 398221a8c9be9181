/* Estimates the time of a series of launches from a random sample of them, since timing a launch on a GPU can
 * cost more than a short kernel takes. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

/* Starts zeroed but for its owners. */
struct run_meter {
    struct base_variant *base;
    struct tuning_round *round; /* NULL for the meter of the launches that fit no round */
    atomic_uint launches;       /* concurrent increments may be lost */
    atomic_uint sampling_mask;  /* a launch is timed if its random number has none of these bits */
    _Atomic uint64_t nanoseconds;

    /* Held during a report. A report that finds it taken is dropped, so no launch waits for it. */
    atomic_flag is_reporting;
    uint32_t latest_report; /* the number of the newest launch that was reported */
};

/* Counts a launch and returns its number, which starts at 1. */
static inline uint32_t run_meter_count(struct run_meter *meter)
{
    uint32_t number = atomic_load_explicit(&meter->launches, memory_order_relaxed) + 1;
    atomic_store_explicit(&meter->launches, number, memory_order_relaxed);
    return number;
}

/* A pseudo-random number for a launch. Taking every nth launch would meet a program's own periods. */
static inline uint32_t run_meter_random(uint64_t seed)
{
    uint64_t mixed = seed * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
    return mixed >> 32;
}

/* Until a launch is reported, the first few and then one in 32 are timed. */
static inline bool run_meter_samples(const struct run_meter *meter, uint32_t number)
{
    enum { ALWAYS_TIMED = 3, FIRST_MASK = 31 };
    bool has_report = atomic_load_explicit(&meter->nanoseconds, memory_order_relaxed);
    uint32_t mask =
        has_report ? atomic_load_explicit(&meter->sampling_mask, memory_order_relaxed) : FIRST_MASK;
    return number <= ALWAYS_TIMED || !(run_meter_random(number) & mask);
}

/* Takes the time of a launch as that of all since the previous report, and returns their sum. The rate of
 * sampling is set so that timing, at `timing_nanoseconds` each, costs at most 0.5%. */
static inline uint64_t run_meter_add(struct run_meter *meter, uint32_t number, uint64_t nanoseconds,
                                     uint64_t timing_nanoseconds)
{
    enum { COST_FACTOR = 200, LONGEST_PERIOD = 2048 };
    uint32_t period = 1;
    while (period < LONGEST_PERIOD && period * nanoseconds < COST_FACTOR * timing_nanoseconds)
        period *= 2;
    atomic_store_explicit(&meter->sampling_mask, period - 1, memory_order_relaxed);

    int32_t launches = (int32_t)(number - meter->latest_report);
    if (launches <= 0)
        return 0;
    meter->latest_report = number;
    meter->nanoseconds += launches * nanoseconds;
    return launches * nanoseconds;
}
