/* Describes the work-item function to a debugger.
 *
 * Expects that function to have debug information. Afterwards it has the kernel's name, the kernel's local
 * variables are among its own, and a variable `work_item` holds the ids.
 *
 *     %work_item = alloca [9 x i64]
 *       #dbg_declare(ptr %work_item, ...)
 *     store i64 (call i64 @__weft_global_id(i32 0)), ptr %work_item */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define TEXT(literal) literal, strlen(literal)

enum { DIMENSIONS = 3, ID_BITS = 64, MEMBER_BITS = DIMENSIONS * ID_BITS, DWARF_UNSIGNED = 7 };

/* Each member of `work_item` has the name of its primitive, without the prefix. */
static const char *const primitives[] = {"__weft_global_id", "__weft_local_id", "__weft_group_id"};

static LLVMMetadataRef describe_type(LLVMDIBuilderRef describer, LLVMMetadataRef file)
{
    LLVMMetadataRef id =
        LLVMDIBuilderCreateBasicType(describer, TEXT("size_t"), ID_BITS, DWARF_UNSIGNED, LLVMDIFlagZero);
    LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(describer, 0, DIMENSIONS);
    LLVMMetadataRef ids = LLVMDIBuilderCreateArrayType(describer, MEMBER_BITS, 0, id, &range, 1);
    LLVMMetadataRef members[COUNT_OF(primitives)];
    for (size_t index = 0; index < COUNT_OF(members); index++) {
        const char *name = primitives[index] + strlen("__weft_");
        members[index] = LLVMDIBuilderCreateMemberType(describer, NULL, TEXT(name), file, 0, MEMBER_BITS, 0,
                                                       index * MEMBER_BITS, LLVMDIFlagZero, ids);
    }
    return LLVMDIBuilderCreateStructType(describer, NULL, TEXT(""), file, 0, COUNT_OF(members) * MEMBER_BITS,
                                         0, LLVMDIFlagZero, NULL, members, COUNT_OF(members), 0, NULL,
                                         TEXT(""));
}

static void declare(struct job *job, LLVMValueRef variable, LLVMMetadataRef scope, LLVMValueRef before)
{
    LLVMDIBuilderRef describer = LLVMCreateDIBuilder(job->ir);
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    unsigned line = LLVMDISubprogramGetLine(scope);
    LLVMMetadataRef description =
        LLVMDIBuilderCreateAutoVariable(describer, scope, TEXT("work_item"), file, line,
                                        describe_type(describer, file), false, LLVMDIFlagZero, 0);
    LLVMDIBuilderInsertDeclareRecordBefore(
        describer, variable, description, LLVMDIBuilderCreateExpression(describer, NULL, 0),
        LLVMDIBuilderCreateDebugLocation(job->context, line, 0, scope, NULL), before);
    LLVMDisposeDIBuilder(describer);
}

void pass_show_work_item(struct job *job, LLVMValueRef work_item)
{
    LLVMTypeRef i32 = LLVMInt32TypeInContext(job->context), i64 = LLVMInt64TypeInContext(job->context);
    LLVMTypeRef type = LLVMFunctionType(i64, &i32, 1, false);
    LLVMValueRef start = ir_body_start(work_item);

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, start);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef variable =
        LLVMBuildAlloca(builder, LLVMArrayType2(i64, COUNT_OF(primitives) * DIMENSIONS), "work_item");
    for (unsigned position = 0; position < COUNT_OF(primitives) * DIMENSIONS; position++) {
        LLVMValueRef primitive =
            LLVMGetOrInsertFunction(job->ir, TEXT(primitives[position / DIMENSIONS]), type);
        LLVMValueRef dimension = LLVMConstInt(i32, position % DIMENSIONS, false),
                     index = LLVMConstInt(i64, position, false);
        LLVMBuildStore(builder, LLVMBuildCall2(builder, type, primitive, &dimension, 1, ""),
                       LLVMBuildGEP2(builder, i64, variable, &index, 1, ""));
    }
    LLVMDisposeBuilder(builder);
    llvm_ext_name_subprogram(LLVMGetSubprogram(work_item), job->kernel->name);
    declare(job, variable, LLVMGetSubprogram(work_item), start);

    FOR_EACH_VARIABLE (global, job->ir)
        if (ir_space_of(global) == SPACE_LOCAL)
            llvm_ext_describe_as_variable(global, work_item);
}
