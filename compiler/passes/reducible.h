/* Makes control flow reducible, so that every loop has one entry. */
#pragma once

#include "compiler/pipeline/job.h"

/* Tells whether the loops have few enough entries. Each further entry adds a flag that all the loops around
 * it must carry, so the code grows with the square of their number. */
bool making_reducible_is_affordable(struct job *job);

/* Leaves the module unchanged if it is reducible already. Otherwise its switches also become branches. */
bool make_reducible(struct job *job);
