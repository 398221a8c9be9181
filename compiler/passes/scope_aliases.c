/* Tells LLVM which arguments cannot overlap any other: local ones, `restrict` ones, and those that the
 * launch found to be exclusive.
 *
 * Expects an inlined function in SSA form. Each such argument gets an alias scope, and an access that can
 * be traced to one argument is marked as outside the scopes of all others. Calls get no metadata, so no
 * access moves across a barrier.
 *
 *     store float %x, ptr addrspace(1) %a   =>   store ... %a, !alias.scope !{!a}, !noalias !{!b, !c} */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/block.h"

#include <CL/cl.h>

/* The number of scopes is limited, because the total size of their lists is quadratic in it. */
enum { MAX_SCOPES = 64 };

struct scope_lists {
    LLVMValueRef inside, outside; /* either may be NULL */
};

static bool is_exclusive(const struct job *job, uint32_t index)
{
    const struct argument_description *argument = &job->kernel->arguments[index];
    if (argument->kind != ARGUMENT_GLOBAL && argument->kind != ARGUMENT_CONSTANT)
        return argument->kind == ARGUMENT_LOCAL;
    return (argument->qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT) ||
           (index < 64 && (job->specialization->exclusive_arguments >> index & 1));
}

static LLVMValueRef list_of(struct job *job, LLVMMetadataRef *scopes, size_t count)
{
    return count ? LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, scopes, count))
                 : NULL;
}

static struct scope_lists *make_lists(struct job *job)
{
    LLVMMetadataRef domain = ir_hint(job->context, "arguments", NULL), scopes[MAX_SCOPES];
    uint32_t owners[MAX_SCOPES];
    size_t count = 0;
    for (uint32_t index = 0; index < job->kernel->argument_count && count < MAX_SCOPES; index++) {
        if (!is_exclusive(job, index))
            continue;
        owners[count] = index;
        scopes[count++] = ir_hint(job->context, arena_print(&job->arena, "argument %u", index), domain);
    }

    struct scope_lists *lists = ARENA_NEW(&job->arena, struct scope_lists, job->kernel->argument_count + 1);
    for (uint32_t index = 0; index < job->kernel->argument_count; index++) {
        LLVMMetadataRef others[MAX_SCOPES];
        size_t other_count = 0;
        for (size_t scope = 0; scope < count; scope++) {
            if (owners[scope] == index)
                lists[index].inside = list_of(job, &scopes[scope], 1);
            else
                others[other_count++] = scopes[scope];
        }
        lists[index].outside = list_of(job, others, other_count);
    }
    return lists;
}

void pass_scope_aliases(struct job *job, LLVMValueRef work_item)
{
    const struct scope_lists *lists = make_lists(job);
    unsigned inside = ir_metadata_kind(work_item, "alias.scope"),
             outside = ir_metadata_kind(work_item, "noalias");
    FOR_EACH_BLOCK (block, work_item) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMValueRef pointer = ir_accessed_pointer(instruction);
            int argument = pointer ? block_pointer_argument(job, llvm_ext_underlying_object(pointer)) : -1;
            if (argument < 0)
                continue;
            LLVMSetMetadata(instruction, inside, lists[argument].inside);
            LLVMSetMetadata(instruction, outside, lists[argument].outside);
        }
    }
}
