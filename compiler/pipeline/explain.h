/* How the targets contribute to a job's explanation. Both functions do nothing if it has none. */
#pragma once

#include "compiler/explanation.h"
#include "compiler/pipeline/job.h"

/* Records a remark on an instruction of the scalar code. It is dropped if the instruction has no source
 * line. */
void explain_remark(struct job *job, LLVMValueRef instruction, enum remark_kind kind, int64_t stride);

/* Records job->ir, which must be final, and its assembly. */
void explain_code(struct job *job);
