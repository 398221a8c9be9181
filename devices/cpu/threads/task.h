/* A task is an op as the thread pool sees it: a parallel-for whose iterations any threads may run. */
#pragma once

#include "devices/cpu/threads/worker_scratch.h"
#include "devices/device.h"
#include "devices/variants/variants.h"

#include <assert.h>
#include <stdatomic.h>

struct task_functions {
    /* Runs the iterations [first, end). */
    enum device_status (*run)(struct device_op *op, struct worker_scratch *scratch, uint64_t first,
                              uint64_t end);

    /* If not NULL, this is called after a successful task, with the time that one iteration took on one
     * thread and the elapsed time of the whole task. */
    void (*record_time)(struct device_op *op, float iteration_nanoseconds, uint64_t nanoseconds);

    /* If not NULL, each thread calls this after its last iteration, and before the task counts as done. */
    void (*leave)(struct device_op *op, struct worker_scratch *scratch);
};

enum start_order {
    START_ANY_ORDER,
    /* Iteration 0 gets a head start. Some kernels rely on the first group to zero a sum that all add to. */
    START_FIRST_AHEAD,
    /* As above, and iterations start in ascending order, so one may wait for another. */
    START_IN_ORDER,
};

/* A task is stored in the scratch space of its op. */
struct task {
    const struct task_functions *functions;
    uint64_t iterations;
    float iteration_nanoseconds; /* An estimate, which is infinite if nothing is known. */
    /* The task needs a large stack or may wait for the host, so no caller thread may run it. */
    bool needs_worker;
    /* The task is proved to end soon whatever its data, so even an enqueue call may run it. */
    bool is_bounded;
    enum start_order order;
    _Atomic enum device_status status;
    union {
        struct variant_run launch;
        bool bypasses_cache; /* For a copy or a fill: use non-temporal stores. */
    };
};

static_assert(sizeof(struct task) <= sizeof((struct device_op *)0)->scratch, "a task must fit in its op");

static inline struct task *task_of(struct device_op *op)
{
    return (struct task *)op->scratch;
}
