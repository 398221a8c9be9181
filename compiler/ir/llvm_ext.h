/* C functions for the parts of LLVM that its own C interface does not offer. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void llvm_ext_visitor(LLVMValueRef value, void *context);

/* Inlines a direct call, leaving out what its constant arguments make dead, and visits the calls that came
 * with it, unless `visit_call` is NULL. Returns NULL, or the reason why it cannot. */
const char *llvm_ext_inline(LLVMValueRef call, llvm_ext_visitor *visit_call, void *context);

/* Unlike LLVMSetFastMathFlags, which only adds flags, this also clears the others. */
void llvm_ext_set_fast_math_flags(LLVMValueRef instruction, LLVMFastMathFlags flags);

/* Gives `value`, if it is an instruction, the wrap, exactness and fast-math flags of `model`. Returns it. */
LLVMValueRef llvm_ext_copy_flags(LLVMValueRef value, LLVMValueRef model);

/* Removes the flags, attributes and metadata by which a result could be poison or undefined. */
void llvm_ext_drop_poison_flags(LLVMValueRef instruction);

/* Whether two loads, stores or atomics may reach the same bytes, as far as address spaces and alias scopes
 * tell. */
bool llvm_ext_may_alias(LLVMValueRef a, LLVMValueRef b);

/* Gives the signed bounds that LLVM can prove for an integer of at most 64 bits. */
void llvm_ext_signed_range(LLVMValueRef value, int64_t *lowest, int64_t *highest);

/* How many bits an integer needs at most as a signed number, as far as LLVM can prove. */
unsigned llvm_ext_significant_bits(LLVMModuleRef module, LLVMValueRef value);

/* Moves blocks with one entry, the first, into a new function and calls that instead. Returns it, or NULL. */
LLVMValueRef llvm_ext_extract_function(const LLVMBasicBlockRef *blocks, size_t count);

/* Replaces a function by one with more parameters before its own, and returns that. Its calls pass poison for
 * them. What the function and its calls claimed about memory is dropped, as it may now read more. */
LLVMValueRef llvm_ext_prepend_parameters(LLVMValueRef function, LLVMTypeRef *types, unsigned count);

/* Replaces an atomic or volatile access by plain ones. */
void llvm_ext_make_plain(LLVMValueRef access);

/* Folds a constant with the module's data layout, which LLVM's builder does not consult. */
LLVMValueRef llvm_ext_fold_constant(LLVMModuleRef module, LLVMValueRef constant);

/* Turns the constant expressions that instructions build on `global` into instructions. */
void llvm_ext_expand_constant_users(LLVMValueRef global);

/* Makes an instruction run only if `condition` holds; otherwise its value is zero. Its one use is then a phi.
 * Returns the end of the block that runs instead, which is taken to be rare. */
LLVMValueRef llvm_ext_guard(LLVMValueRef instruction, LLVMValueRef condition);

/* Builds the number of bytes that a getelementptr adds, without assuming that it stays in bounds. */
LLVMValueRef llvm_ext_build_offset(LLVMBuilderRef builder, LLVMValueRef element_pointer);

/* Sets the name that a debugger knows a function by. */
void llvm_ext_name_subprogram(LLVMMetadataRef subprogram, const char *name);

/* If `global` is a static variable of `function`, describes it as an ordinary one, whose address may change.
 */
void llvm_ext_describe_as_variable(LLVMValueRef global, LLVMValueRef function);

/* Lets a debugger find the variables that lie at constant offsets from parameters, anywhere in the function.
 */
void llvm_ext_anchor_variables(LLVMValueRef function);

/* Whether the instruction's function has debug information beyond line tables. */
bool llvm_ext_has_full_debug_info(LLVMValueRef instruction);

/* Moves accesses through generic pointers to the address space that those were cast from, where there is one.
 */
void llvm_ext_infer_address_spaces(LLVMValueRef function);

/* Turns variables that are only loaded and stored into SSA values, as mem2reg does. It searches back from
 * each load, so it is faster where a large function has many variables with short lives. */
void llvm_ext_promote_variables(LLVMValueRef function);

/* The one object that `pointer` is derived from through offsets, casts, selects and phis, or NULL. Undefined
 * values do not count. */
LLVMValueRef llvm_ext_underlying_object(LLVMValueRef pointer);

/* Looks through constant offsets and casts. Returns the base, and the distance from it in `offset`. */
LLVMValueRef llvm_ext_strip_offsets(LLVMModuleRef ir, LLVMValueRef pointer, int64_t *offset);

/* Makes the code generator hoist nothing out of loops at LLVMCodeGenLevelLess. */
void llvm_ext_define_level_less(void);

/* Returns the size of the stack frame that a diagnostic warns of, or 0 if it is about something else. */
uint64_t llvm_ext_reported_frame_size(LLVMDiagnosticInfoRef diagnostic);

struct llvm_ext_loop {
    LLVMValueRef latch; /* the branch back to its start */
    const LLVMBasicBlockRef *blocks;
    size_t block_count;
    const void *loop; /* LLVM's own description, for the functions below */
    const void *all_loops;
    void *evolution;
};

/* Returns how often a loop runs, or 0 if that is not a constant. Before loops are rotated, this takes time in
 * proportion to the number of loops that precede it. */
unsigned llvm_ext_trip_count(const struct llvm_ext_loop *loop);

/* Builds in a loop's preheader how often its back edge is taken, as an i64. Returns NULL if that is unknown,
 * or would take values out of another loop. */
LLVMValueRef llvm_ext_build_repeat_count(const struct llvm_ext_loop *loop);

/* These tell whether a number of bytes is a constant of 32 bits, and if so store it: that by which a pointer
 * moves in each iteration, and that from one pointer to another. */
bool llvm_ext_address_step(const struct llvm_ext_loop *loop, LLVMValueRef pointer, int64_t *step);
bool llvm_ext_address_distance(const struct llvm_ext_loop *loop, LLVMValueRef from, LLVMValueRef to,
                               int64_t *distance);

/* Visits the loops that have one latch, each after those inside it. The visitor leaves the blocks as they
 * are. */
void llvm_ext_visit_loops(LLVMValueRef function, void (*visit)(const struct llvm_ext_loop *, void *),
                          void *context);

#ifdef __cplusplus
}
#endif
