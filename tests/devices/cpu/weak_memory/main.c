/* cpu_weak_memory [DEVIATIONS [RANDOM_EXECUTIONS]]: checks the thread pool under the C11 memory model, and
 * then checks that the checker finds each planted fault. See model.h. */
#include "model.h"
#include "scenarios.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { USUAL_DEVIATIONS = 1, USUAL_RANDOM_COUNT = 1500 };

/* The search for a planted fault ends as soon as it is found, so it can have a high limit. */
enum { RANDOM_COUNT_FOR_FAULTS = 20000 };

/* Returns whether an execution failed. */
static bool explore(const struct trial *trial, unsigned most_deviations, unsigned random_count)
{
    struct exploration exploration = {trial_run, (void *)trial, most_deviations, random_count, 0};
    const char *failure = model_explore(&exploration);
    printf("%s: %" PRIu64 " executions, %s\n", trial->name, exploration.execution_count,
           failure ? failure : "no failure");
    fflush(stdout);
    return failure;
}

int main(int argc, char **argv)
{
    unsigned most_deviations = argc > 1 ? strtoul(argv[1], NULL, 10) : USUAL_DEVIATIONS;
    unsigned random_count = argc > 2 ? strtoul(argv[2], NULL, 10) : USUAL_RANDOM_COUNT;
    unsigned wrong_count = 0;

    puts("These must have no failure:");
    for (const struct trial *trial = sound_trials; trial->name; trial++)
        wrong_count += explore(trial, most_deviations, random_count);
    puts("These must fail:");
    for (const struct trial *trial = weakened_trials; trial->name; trial++)
        wrong_count += !explore(trial, USUAL_DEVIATIONS, RANDOM_COUNT_FOR_FAULTS);
    return wrong_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
