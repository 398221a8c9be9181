/* Small uses of the thread pool, for the model checker to explore. */
#pragma once

#include "base/common.h"

struct world;

/* A scenario, and perhaps a fault that is planted in it. */
struct trial {
    const char *name;
    void (*scenario)(struct world *world);
    uint32_t pool_size;
    /* If not NULL, this returns an atomic variable of the pool, whose `weakened` accesses become relaxed. */
    const volatile void *(*variable)(const struct world *world);
    unsigned weakened;
};

/* The first list has the pool as it is. Each trial of the second must fail. Both end with a NULL name. */
extern const struct trial sound_trials[], weakened_trials[];

/* The first thread of an execution. Its argument is a struct trial. */
void trial_run(void *argument);
