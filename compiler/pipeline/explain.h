/* How the targets contribute to a job's explanation. Both functions do nothing if it has none. */
#pragma once

#include "compiler/explanation.h"
#include "compiler/pipeline/job.h"

/* `instruction` is in the scalar code, and has a line if the program was built with line tables. */
void explain_remark(struct job *job, LLVMValueRef instruction, enum remark_kind kind, int64_t stride);

/* Keeps job->ir, which is final, and its assembly. */
void explain_code(struct job *job);
