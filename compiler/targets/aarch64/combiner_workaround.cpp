/* Works around a fault in the DAG combiner of LLVM 22's AArch64 back end. The back end makes the affected
 * nodes itself, so no form of the IR excludes them. LLD's --wrap option, which also redirects the references
 * within one object file, therefore sends the combiner to the function here, which leaves those nodes alone.
 */
#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

using namespace llvm;

#define COMBINE \
    "_ZNK4llvm21AArch64TargetLowering17PerformDAGCombineEPNS_6SDNodeERNS_14TargetLowering15DAGCombinerInfoE"

SDValue aarch64_combine(const TargetLowering *lowering, SDNode *node,
                        TargetLowering::DAGCombinerInfo &combiner) __asm__("__real_" COMBINE);
SDValue aarch64_combine_if_safe(const TargetLowering *lowering, SDNode *node,
                                TargetLowering::DAGCombinerInfo &combiner) __asm__("__wrap_" COMBINE);

/* The combiner turns the zero extension of half a NEON register that UZP has filled into a mask on UZP's
 * operand, and looks through a shift or a mask on the way. It does so too if UZP is SVE's, with which the
 * back end truncates long vectors, and then finds no instruction for the result. */
static bool may_extend_part_of_sve_result(const SDNode *node)
{
    enum { MOST_STEPS = 4 };
    if (node->getOpcode() != ISD::ZERO_EXTEND || !node->getValueType(0).isFixedLengthVector())
        return false;
    for (unsigned step = 0; step < MOST_STEPS && node->getNumOperands(); step++) {
        SDValue operand = node->getOperand(0);
        if (operand.getValueType().isScalableVector())
            return operand->isTargetOpcode();
        node = operand.getNode();
    }
    return false;
}

/* Replaces AArch64TargetLowering::PerformDAGCombine. */
SDValue aarch64_combine_if_safe(const TargetLowering *lowering, SDNode *node,
                                TargetLowering::DAGCombinerInfo &combiner)
{
    return may_extend_part_of_sve_result(node) ? SDValue() : aarch64_combine(lowering, node, combiner);
}
