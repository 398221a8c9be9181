/* Control flow in which every loop has one entry, which both targets need. */
#pragma once

#include "compiler/pipeline/job.h"

/* Leaves the module as it is if all its loops have one entry. Otherwise its switches become branches too. */
bool make_reducible(struct job *job);
