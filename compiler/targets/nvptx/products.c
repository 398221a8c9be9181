/* Undoes factoring that costs an instruction. LLVM takes a common factor out of `p * c + p`, where p = b * c,
 * to save a multiplication, but a GPU multiplies and adds at once.
 *
 *     p = b * c;  q = (p + b) * c
 * becomes
 *     p = b * c;  q = p * c + p */
#include "compiler/targets/nvptx/nvptx.h"

static bool is_operation(LLVMValueRef value, LLVMOpcode opcode)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode;
}

static bool is_product(LLVMValueRef value, LLVMValueRef a, LLVMValueRef b)
{
    if (!is_operation(value, LLVMMul))
        return false;
    LLVMValueRef first = LLVMGetOperand(value, 0), second = LLVMGetOperand(value, 1);
    return (first == a && second == b) || (first == b && second == a);
}

/* Tries each operand of a product as the sum, and each term of that sum as the product that is already
 * known. */
static void distribute(struct nvptx *gpu, LLVMValueRef product)
{
    for (unsigned i = 0; i < 4 && is_operation(product, LLVMMul); i++) {
        LLVMValueRef sum = LLVMGetOperand(product, i / 2), factor = LLVMGetOperand(product, 1 - i / 2);
        if (!is_operation(sum, LLVMAdd) || LLVMGetNextUse(LLVMGetFirstUse(sum)))
            continue;
        LLVMValueRef known = LLVMGetOperand(sum, i % 2), term = LLVMGetOperand(sum, 1 - i % 2);
        if (is_product(known, term, factor)) {
            ir_replace(product,
                       LLVMBuildAdd(gpu->builder, LLVMBuildMul(gpu->builder, known, factor, ""), known, ""));
            LLVMInstructionEraseFromParent(sum);
            return;
        }
    }
}

void nvptx_distribute_products(struct nvptx *gpu)
{
    nvptx_visit(gpu, distribute);
}
