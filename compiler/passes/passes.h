/* The passes that prepare_kernel runs, in the order in which it runs them. Each pass has a file of its
 * name, which says what it expects and guarantees. A pass that returns false or NULL has put the reason in
 * the log. */
#pragma once

#include "compiler/pipeline/job.h"

/* pass_guard_divisions marks a division for pass_add_checks with a call of this function, of type void
 * (i32 is_zero). */
#define DIVISOR_MARK_NAME "__weft_divisor_mark"

/* The string attribute of the parameters that pass_hidden_parameters adds. All calls pass the same value of
 * the launch for such a parameter. */
#define HIDDEN_PARAMETER_ATTRIBUTE "weft-hidden"

/* Whether pass_hidden_parameters can pass on the result of a primitive: an id or a field of the header. */
bool is_launch_query(LLVMValueRef primitive);

void pass_split_components(struct job *job);
void pass_guard_divisions(struct job *job);
void pass_lower_printf(struct job *job);
void pass_simplify_maths(struct job *job);
void pass_clean_functions(struct job *job);
void pass_resolve_traits(struct job *job);
void pass_anchor_lanes(struct job *job);
void pass_freeze_conversions(struct job *job);
LLVMValueRef pass_bind_arguments(struct job *job);
void pass_show_work_item(struct job *job, LLVMValueRef work_item);
bool pass_inline(struct job *job, LLVMValueRef work_item, bool fold);
void pass_lower_atomics(struct job *job);
void pass_add_checks(struct job *job, LLVMValueRef work_item);
void pass_define_operations(struct job *job, LLVMValueRef work_item);
void pass_contract(struct job *job);
void pass_scope_aliases(struct job *job, LLVMValueRef work_item);
void pass_hidden_parameters(struct job *job, LLVMValueRef work_item);
void pass_resolve_primitives(struct job *job);
void pass_specialize(struct job *job, LLVMValueRef work_item);
bool pass_verify_prepared(struct job *job, LLVMValueRef work_item);
