/* Lowers the target's half of builtins/primitives.h. A group is a block. sub_groups.c lowers the
 * primitives that involve lanes.
 *
 *     %id = call i64 @__weft_local_id(i32 1)
 * becomes
 *     %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
 *     %id = zext i32 %tid to i64 */
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

static unsigned dimension_of(LLVMValueRef call)
{
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
}

static bool is_unused_dimension(const struct nvptx *gpu, unsigned dimension)
{
    unsigned dimensions = gpu->job->specialization->dimensions;
    return dimensions && dimension >= dimensions;
}

/* Returns a parameter of the function that makes a call, which is gpu->item or gpu->coarsened. */
static LLVMValueRef caller_parameter(LLVMValueRef call, unsigned index)
{
    return LLVMGetParam(LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)), index);
}

static LLVMValueRef global_id(struct nvptx *gpu, LLVMValueRef call)
{
    (void)gpu;
    return caller_parameter(call, 1 + dimension_of(call));
}

static LLVMValueRef group_id(struct nvptx *gpu, LLVMValueRef call)
{
    if (is_unused_dimension(gpu, dimension_of(call)))
        return LLVMConstNull(gpu->i64);
    return LLVMBuildZExt(gpu->builder, nvptx_group_id(gpu, caller_parameter(call, 0), dimension_of(call)),
                         gpu->i64, "");
}

static LLVMValueRef thread_id(struct nvptx *gpu, unsigned dimension)
{
    return is_unused_dimension(gpu, dimension) ? LLVMConstNull(gpu->i32)
                                               : nvptx_special_register(gpu, "tid", dimension);
}

static LLVMValueRef local_id(struct nvptx *gpu, LLVMValueRef call)
{
    if (is_unused_dimension(gpu, dimension_of(call)))
        return LLVMConstNull(gpu->i64);
    return LLVMBuildZExt(gpu->builder, nvptx_local_id(gpu, caller_parameter(call, 0), dimension_of(call)),
                         gpu->i64, "");
}

/* Computes the sub-group id from the thread ids. The register %warpid would not do: it names a slot in the
 * multiprocessor, and may change. */
static LLVMValueRef sub_group_id(struct nvptx *gpu, LLVMValueRef call)
{
    (void)call;
    LLVMValueRef linear = thread_id(gpu, 2);
    for (unsigned d = 2; d-- > 0;) {
        linear = LLVMBuildNUWMul(gpu->builder, linear, nvptx_special_register(gpu, "ntid", d), "");
        linear = LLVMBuildNUWAdd(gpu->builder, linear, thread_id(gpu, d), "");
    }
    return LLVMBuildUDiv(gpu->builder, linear, LLVMConstInt(gpu->i32, job_sub_group_size(gpu->job), false),
                         "");
}

static const struct {
    const char *name;
    LLVMValueRef (*lower)(struct nvptx *, LLVMValueRef call);
} computed[] = {
    {"__weft_global_id", global_id},
    {"__weft_group_id", group_id},
    {"__weft_local_id", local_id},
    {"__weft_sub_group_id", sub_group_id},
};

/* The intrinsic takes the primitive's arguments, then `last_argument` unless that is negative. */
static const struct {
    const char *name, *intrinsic;
    int last_argument;
} direct[] = {
    {"__weft_barrier", "llvm.nvvm.barrier.cta.sync.aligned.all", 0},
    {"__weft_is_local", "llvm.nvvm.isspacep.shared", -1},
    {"__weft_is_private", "llvm.nvvm.isspacep.local", -1},
    {"__weft_clock", "llvm.nvvm.read.ptx.sreg.globaltimer", -1},
};

static LLVMValueRef call_instead(struct nvptx *gpu, LLVMValueRef call, const char *intrinsic,
                                 int last_argument)
{
    LLVMValueRef arguments[4];
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    if (last_argument >= 0)
        arguments[count++] = LLVMConstInt(gpu->i32, last_argument, false);
    return ir_call_intrinsic(gpu->builder, intrinsic, NULL, 0, arguments, count);
}

static void lower(struct nvptx *gpu, LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (!callee || !ir_name_starts(callee, "__weft_"))
        return;
    for (size_t i = 0; i < COUNT_OF(computed); i++)
        if (!strcmp(ir_name(callee), computed[i].name))
            ir_replace(instruction, computed[i].lower(gpu, instruction));
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        if (!strcmp(ir_name(callee), direct[i].name))
            ir_replace(instruction,
                       call_instead(gpu, instruction, direct[i].intrinsic, direct[i].last_argument));
}

void nvptx_lower_primitives(struct nvptx *gpu)
{
    nvptx_visit(gpu, lower);
}
