/* Helpers over LLVM's C interface that many passes use. */
#include "compiler/ir/ir.h"

#include "base/log.h"
#include "base/settings.h"
#include "compiler/ir/llvm_ext.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

const char *ir_name(LLVMValueRef value)
{
    size_t length = 0;
    return LLVMGetValueName2(value, &length);
}

bool ir_name_starts(LLVMValueRef value, const char *prefix)
{
    return !strncmp(ir_name(value), prefix, strlen(prefix));
}

LLVMValueRef ir_callee(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

bool ir_calls(LLVMValueRef instruction, const char *name)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && !strcmp(ir_name(callee), name);
}

bool ir_is_lifetime_marker(LLVMValueRef instruction)
{
    return LLVMIsAIntrinsicInst(instruction) && ir_name_starts(ir_callee(instruction), "llvm.lifetime.");
}

LLVMValueRef ir_body_start(LLVMValueRef function)
{
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    return start;
}

LLVMValueRef ir_skip_phis(LLVMValueRef instruction)
{
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

enum address_space ir_space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

bool ir_is_plain_access(LLVMValueRef instruction)
{
    return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) && !LLVMGetVolatile(instruction) &&
           LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
}

unsigned ir_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool ir_has_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value)
{
    LLVMContextRef context = LLVMGetValueContext(function);
    LLVMAddAttributeAtIndex(function, index,
                            LLVMCreateEnumAttribute(context, ir_attribute_kind(name), value));
}

void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    LLVMRemoveEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

unsigned ir_metadata_kind(LLVMValueRef value, const char *name)
{
    return LLVMGetMDKindIDInContext(LLVMGetValueContext(value), name, strlen(name));
}

LLVMValueRef ir_copy_alias_scopes(LLVMValueRef instruction, LLVMValueRef model)
{
    static const char *const names[] = {"alias.scope", "noalias"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        unsigned kind = ir_metadata_kind(instruction, names[i]);
        LLVMSetMetadata(instruction, kind, LLVMGetMetadata(model, kind));
    }
    return instruction;
}

LLVMValueRef ir_function_metadata(LLVMValueRef function, const char *kind)
{
    size_t count = 0;
    unsigned wanted = ir_metadata_kind(function, kind);
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    LLVMValueRef node = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == wanted)
            node = LLVMMetadataAsValue(LLVMGetValueContext(function),
                                       LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

LLVMValueRef ir_call_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef *types,
                               size_t type_count, LLVMValueRef *arguments, unsigned argument_count)
{
    LLVMModuleRef ir = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMValueRef function =
        LLVMGetIntrinsicDeclaration(ir, LLVMLookupIntrinsicID(name, strlen(name)), types, type_count);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, argument_count, "");
}

bool ir_run_passes(LLVMModuleRef ir, LLVMTargetMachineRef machine, const char *pipeline, struct bytes *log)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(ir, pipeline, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        return true;

    char *message = LLVMGetErrorMessage(error);
    bytes_print(log, "internal error: %s\n", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

bool ir_emit(LLVMModuleRef ir, LLVMTargetMachineRef machine, LLVMCodeGenFileType kind, struct bytes *code,
             struct bytes *log)
{
    char *message = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, ir, kind, &message, &buffer)) {
        bytes_print(log, "internal error: %s\n", message);
        LLVMDisposeMessage(message);
        return false;
    }
    bytes_append(code, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return !code->failed;
}

static void dump(LLVMModuleRef ir, const char *folder, const char *name, const char *stage)
{
    struct bytes path = {0};
    char *message = NULL;
    bytes_print(&path, "%s/", folder);
    for (; *name; name++)
        bytes_append(&path, *name == '/' ? "_" : name, 1);
    bytes_print(&path, ".%s.ll", stage);
    if (!path.failed && LLVMPrintModuleToFile(ir, path.data, &message))
        log_print(LOG_ERROR, "cannot write %s: %s", path.data, message);
    LLVMDisposeMessage(message);
    bytes_free(&path);
}

bool ir_checkpoint(LLVMModuleRef ir, const char *name, const char *stage, struct bytes *log)
{
    const char *folder = settings()->dump_folder;
    if (*folder)
        dump(ir, folder, name, stage);
    if (!settings()->verify)
        return true;

    char *message = NULL;
    bool broken = LLVMVerifyModule(ir, LLVMReturnStatusAction, &message);
    if (broken)
        bytes_print(log, "internal error: the IR of %s is broken after stage '%s':\n%.4000s", name, stage,
                    message);
    LLVMDisposeMessage(message);
    return !broken;
}

LLVMMetadataRef ir_hint(LLVMContextRef context, const char *name, LLVMMetadataRef value)
{
    LLVMMetadataRef operands[] = {LLVMMDStringInContext2(context, name, strlen(name)), value};
    return LLVMMDNodeInContext2(context, operands, value ? 2 : 1);
}

void ir_hint_loop(LLVMValueRef latch, LLVMMetadataRef hint, LLVMMetadataRef second_hint)
{
    LLVMContextRef context = LLVMGetValueContext(latch);
    LLVMMetadataRef operands[] = {LLVMTemporaryMDNode(context, NULL, 0), hint, second_hint};
    LLVMMetadataRef loop_id = LLVMMDNodeInContext2(context, operands, second_hint ? 3 : 2);
    LLVMMetadataReplaceAllUsesWith(operands[0], loop_id);
    LLVMSetMetadata(latch, ir_metadata_kind(latch, "llvm.loop"), LLVMMetadataAsValue(context, loop_id));
}

LLVMValueRef ir_accessed_pointer(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return LLVMGetOperand(instruction, 0);
    case LLVMStore:         return LLVMGetOperand(instruction, 1);
    default:                return NULL;
    }
}
