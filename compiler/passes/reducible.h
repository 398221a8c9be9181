/* Makes control flow reducible, so that every loop has one entry. */
#pragma once

#include "compiler/pipeline/job.h"

/* Leaves the module unchanged if it is reducible already. Otherwise its switches also become branches. */
bool make_reducible(struct job *job);
