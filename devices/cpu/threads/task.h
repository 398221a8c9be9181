/* Work as the pool sees it: a number of units that any threads may run. */
#pragma once

#include "devices/cpu/threads/worker_scratch.h"
#include "devices/device.h"
#include "devices/variants/variants.h"

#include <assert.h>
#include <stdatomic.h>

struct task_operations {
    /* Runs the units [first, end). */
    enum device_status (*run)(struct device_op *op, struct seat_memory *memory, uint64_t first, uint64_t end);

    /* May be NULL. Called once all units have run, with what one took on one thread, and the whole. */
    void (*learn)(struct device_op *op, float unit_nanoseconds, uint64_t nanoseconds);
};

enum start_order {
    START_ANY_ORDER,
    START_FIRST_UNIT_FIRST, /* Unit 0 gets a head start, since kernels clear totals in their first group. */
    START_IN_ORDER,         /* In addition, threads claim units in ascending order, since units may wait. */
};

/* Lives in the scratch space of its work. */
struct task {
    const struct task_operations *functions;
    uint64_t units;
    float unit_nanoseconds; /* expected; infinite if nothing is known */
    bool needs_worker;      /* it needs a large stack, or may wait for the host: no caller's thread runs it */
    bool is_bounded;        /* it is proved to end soon, whatever the data, so even an enqueue may run it */
    enum start_order order;
    _Atomic enum device_status status;
    union {
        struct variant_run launch;
        bool bypasses_cache; /* of a copy or a fill */
    };
};

static_assert(sizeof(struct task) <= sizeof((struct device_op *)0)->scratch, "a chore must fit in its work");

static inline struct task *task_of(struct device_op *op)
{
    return (struct task *)op->scratch;
}
