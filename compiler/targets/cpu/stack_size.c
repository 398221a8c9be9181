/* Finds an upper bound of a kernel's stack size. Only the code generator knows how many spill slots it makes,
 * so it is asked to report the frame of every function. Kernels cannot recurse, and their frames are summed.
 */
#include "compiler/targets/cpu/stack_size.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/cpu/cpu.h"

#include <string.h>

/* A call takes at most CALL_SLACK bytes beside the reported frame, for its return address, the red zone and
 * the alignment of spill slots. KERNEL_SLACK is for small library functions. */
enum { CALL_SLACK = 512, KERNEL_SLACK = 2 << 10 };

struct frame_sum {
    uint64_t size;
    LLVMDiagnosticHandler next_handler;
    void *next_context;
};

static void add_frame(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    struct frame_sum *sum = context;
    sum->size += llvm_ext_reported_frame_size(diagnostic);
    sum->next_handler(diagnostic, sum->next_context);
}

/* Makes the code generator report a function's frame, by a warning that it is larger than 0 bytes. */
static void request_report(struct job *job, LLVMValueRef function)
{
    static const char limit[] = "warn-stack-size";
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(job->context, limit, strlen(limit), "0", 1));
}

static uint64_t variable_size(const struct job *job, LLVMValueRef variable)
{
    LLVMValueRef count = LLVMGetOperand(variable, 0);
    return (LLVMIsAConstantInt(count) ? LLVMConstIntGetZExtValue(count) : 1) *
           LLVMABISizeOfType(LLVMGetModuleDataLayout(job->ir), LLVMGetAllocatedType(variable));
}

/* Returns the most stack that a function takes beyond its reported frame. The report leaves out the padding
 * that aligns the frame, and the variables outside the entry block, which are allocated as they are reached.
 */
static uint64_t unreported_size(const struct job *job, LLVMValueRef function)
{
    uint64_t alignment = 0, late_variables = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (variable, block) {
            if (!LLVMIsAAllocaInst(variable))
                continue;
            alignment = MAX(alignment, LLVMGetAlignment(variable));
            if (block != LLVMGetEntryBasicBlock(function))
                late_variables += variable_size(job, variable) + LLVMGetAlignment(variable);
        }
    return CALL_SLACK + 2 * alignment + late_variables;
}

bool cpu_emit_and_measure_stack(struct job *job)
{
    struct frame_sum sum = {KERNEL_SLACK, LLVMContextGetDiagnosticHandler(job->context),
                            LLVMContextGetDiagnosticContext(job->context)};
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function)) {
            request_report(job, function);
            sum.size += unreported_size(job, function);
        }

    LLVMContextSetDiagnosticHandler(job->context, add_frame, &sum);
    bool is_done = ir_emit(job->ir, job->machine, LLVMObjectFile, &job->code->image, job->log);
    LLVMContextSetDiagnosticHandler(job->context, sum.next_handler, sum.next_context);
    ((struct cpu_facts *)&job->code->facts.target)->stack_size = sum.size;
    return is_done;
}
