/* The x86 instructions that the maths built-ins use. */
#pragma once

#include "compiler/pipeline/job.h"

void cpu_lower_each(struct job *job);
