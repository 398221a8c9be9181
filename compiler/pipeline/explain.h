/* How the targets contribute to a job's explanation. These functions do nothing if it has none. */
#pragma once

#include "compiler/explanation.h"
#include "compiler/pipeline/job.h"

/* Records a remark on an instruction of the scalar code. It is only counted if the instruction has no
 * source line. */
void explain_remark(struct job *job, LLVMValueRef instruction, enum remark_kind kind, int64_t stride);

/* Records why the kernel gets its vector width, as a clause that can follow "because". The last call
 * decides. */
void explain_width(struct job *job, const char *format, ...) PRINTF_LIKE(2);

/* Returns the line of the first instruction from this one on that has one, as " at line 7", or "". */
const char *explain_place(struct job *job, LLVMValueRef instruction);

/* Records job->ir, which must be final, and its assembly. */
void explain_code(struct job *job);
