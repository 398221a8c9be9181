/* Generates a kernel's object file, and measures the stack that its code needs. */
#pragma once

#include "compiler/pipeline/job.h"

/* Fills in the job's image, and stack_size in its facts. */
bool cpu_emit_and_measure_stack(struct job *job);
