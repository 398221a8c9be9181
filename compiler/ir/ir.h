/* Helpers over LLVM's C interface that many passes use. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "compiler/ir/portable.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

/* The body of each loop may delete the item that it was given. */
#define IR_FOR_EACH(type, item, first, next)                                  \
    for (type item = (first), item##_next = (item) ? next(item) : NULL; item; \
         (item) = item##_next, item##_next = (item) ? next(item) : NULL)
#define FOR_EACH_FUNCTION(function, ir) \
    IR_FOR_EACH(LLVMValueRef, function, LLVMGetFirstFunction(ir), LLVMGetNextFunction)
#define FOR_EACH_VARIABLE(variable, ir) \
    IR_FOR_EACH(LLVMValueRef, variable, LLVMGetFirstGlobal(ir), LLVMGetNextGlobal)
#define FOR_EACH_BLOCK(block, function) \
    IR_FOR_EACH(LLVMBasicBlockRef, block, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define FOR_EACH_INSTRUCTION(instruction, block) \
    IR_FOR_EACH(LLVMValueRef, instruction, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define FOR_EACH_PHI(phi, block)                                                 \
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); \
         (phi) = LLVMGetNextInstruction(phi))
#define FOR_EACH_USE(use, value) IR_FOR_EACH(LLVMUseRef, use, LLVMGetFirstUse(value), LLVMGetNextUse)

typedef ARRAY(LLVMValueRef) value_list;

const char *ir_name(LLVMValueRef value);
bool ir_name_starts(LLVMValueRef value, const char *prefix);

/* The function that an instruction calls directly, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef instruction);
bool ir_calls(LLVMValueRef instruction, const char *name);

/* Whether an instruction marks the start or the end of a variable's life. */
bool ir_is_lifetime_marker(LLVMValueRef instruction);

/* The first instruction of a function after its leading allocas. */
LLVMValueRef ir_body_start(LLVMValueRef function);

/* The first instruction, from `instruction` on, that is not a phi. */
LLVMValueRef ir_skip_phis(LLVMValueRef instruction);

enum address_space ir_space_of(LLVMValueRef pointer);

/* The address that a load, store or atomic instruction reaches; NULL for others. */
LLVMValueRef ir_accessed_pointer(LLVMValueRef instruction);

/* Tells whether an instruction is a load or store that is neither volatile nor atomic. */
bool ir_is_plain_access(LLVMValueRef instruction);

unsigned ir_attribute_kind(const char *name);
bool ir_has_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value);
void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);

/* The number of a kind of metadata in the context of `value`. */
unsigned ir_metadata_kind(LLVMValueRef value, const char *name);

/* Gives `instruction` the alias scopes of `model`, and returns it. */
LLVMValueRef ir_copy_alias_scopes(LLVMValueRef instruction, LLVMValueRef model);

/* A node of a function's metadata, or NULL. */
LLVMValueRef ir_function_metadata(LLVMValueRef function, const char *kind);

/* Replaces the uses of an instruction and deletes it. */
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);

/* Calls an intrinsic such as "llvm.fma", overloaded on `types`. */
LLVMValueRef ir_call_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef *types,
                               size_t type_count, LLVMValueRef *arguments, unsigned argument_count);

/* Runs a pipeline written as for `opt -passes=`. `machine` may be NULL. */
bool ir_run_passes(LLVMModuleRef ir, LLVMTargetMachineRef machine, const char *pipeline, struct bytes *log);

/* Appends the object file or the assembly to `code`. */
bool ir_emit(LLVMModuleRef ir, LLVMTargetMachineRef machine, LLVMCodeGenFileType kind, struct bytes *code,
             struct bytes *log);

/* Ends a stage of compilation. With WEFT_VERIFY=1 it runs LLVM's verifier, and returns false if the IR is
 * broken. With WEFT_DUMP=FOLDER it saves the IR there, as NAME.STAGE.ll. */
bool ir_checkpoint(LLVMModuleRef ir, const char *name, const char *stage, struct bytes *log);

/* Makes a metadata node of a name and an optional value: an alias scope, or a hint such as
 * "llvm.loop.unroll.full". */
LLVMMetadataRef ir_hint(LLVMContextRef context, const char *name, LLVMMetadataRef value);

/* Replaces the hints of the loop that the branch `latch` closes. `second_hint` may be NULL. */
void ir_hint_loop(LLVMValueRef latch, LLVMMetadataRef hint, LLVMMetadataRef second_hint);
