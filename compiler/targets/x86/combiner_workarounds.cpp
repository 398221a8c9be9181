/* Works around two faults in the DAG combiner of LLVM 22's x86 back end. The back end makes the affected
 * nodes itself, so no form of the IR excludes them. The linker's --wrap option therefore redirects the
 * combiner to the function here, which leaves those nodes alone. */
#include <llvm/ADT/SetVector.h>
#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

using namespace llvm;

#define COMBINE \
    "_ZNK4llvm17X86TargetLowering17PerformDAGCombineEPNS_6SDNodeERNS_14TargetLowering15DAGCombinerInfoE"

SDValue combine(const TargetLowering *lowering, SDNode *node,
                TargetLowering::DAGCombinerInfo &combiner) __asm__("__real_" COMBINE);
SDValue combine_if_safe(const TargetLowering *lowering, SDNode *node,
                        TargetLowering::DAGCombinerInfo &combiner) __asm__("__wrap_" COMBINE);

/* Whether `extract` starts in the middle of its source, at no multiple of twice its own length, and leaves
 * room for a neighbour. */
static bool is_misaligned_middle(SDValue extract)
{
    uint64_t source_length = extract.getOperand(0).getValueType().getVectorNumElements();
    uint64_t pair_length = 2 * uint64_t{extract.getValueType().getVectorNumElements()};
    uint64_t start = extract.getConstantOperandVal(1);
    return start == source_length / 2 && start % pair_length != 0 && start + pair_length <= source_length;
}

/* Whether such a subvector is at most `depth` operations before `node`. Bit casts do not count. The search
 * visits each node once, because the number of paths grows exponentially with the depth. */
static bool uses_misaligned_middle(const SDNode *node, unsigned depth)
{
    SmallSetVector<const SDNode *, 16> found;
    found.insert(node);
    for (size_t next = 0; depth > 0; depth--)
        for (size_t level_end = found.size(); next < level_end; next++)
            for (SDValue operand : found[next]->op_values()) {
                operand = peekThroughBitcasts(operand);
                if (operand.getOpcode() == ISD::EXTRACT_SUBVECTOR) {
                    if (is_misaligned_middle(operand))
                        return true;
                } else if (operand.getValueType().isVector()) {
                    found.insert(operand.getNode());
                }
            }
    return false;
}

/* The combiner turns the concatenation of two neighbouring subvectors into one subvector of twice the length,
 * if the first starts in the middle of their source. It rounds that start down to a multiple of the new
 * length, which changes it if the source's length is not a power of two. In a <48 x i32>:
 *
 *     concat(extract <8 x i32> at 24, extract <8 x i32> at 32)    =>    extract <16 x i32> at 16
 *
 * The rule is reached from concatenations, and from the back end's own shuffles of them. It looks through
 * operations that both halves have in common. Once types are legal, every length is a power of two. */
static bool may_read_wrong_subvector(const TargetLowering *lowering, const SDNode *node,
                                     const TargetLowering::DAGCombinerInfo &combiner)
{
    bool may_concatenate = node->getOpcode() == ISD::CONCAT_VECTORS || node->isTargetOpcode();
    return combiner.isBeforeLegalize() && may_concatenate && lowering->isTypeLegal(node->getValueType(0)) &&
           uses_misaligned_middle(node, SelectionDAG::MaxRecursionDepth + 1);
}

/* The combiner turns a shifted and truncated product of 16-bit numbers into a shift of their 16-bit high
 * product. That is right only for 32-bit elements: in wider ones it loses the bits above bit 31.
 *
 *     trunc(srl(mul(a, b), 20)) from <8 x i64> to <8 x i16>    =>    srl(mulhs(a, b), 4) */
static bool may_lose_top_of_product(const SDNode *node)
{
    if (node->getOpcode() != ISD::TRUNCATE || node->getValueType(0).getScalarType() != MVT::i16)
        return false;
    SDValue shift = node->getOperand(0);
    return shift.getOpcode() == ISD::SRL && shift.getScalarValueSizeInBits() > 32 &&
           shift.getOperand(0).getOpcode() == ISD::MUL;
}

/* Replaces X86TargetLowering::PerformDAGCombine. */
SDValue combine_if_safe(const TargetLowering *lowering, SDNode *node,
                        TargetLowering::DAGCombinerInfo &combiner)
{
    if (may_read_wrong_subvector(lowering, node, combiner) || may_lose_top_of_product(node))
        return {};
    return combine(lowering, node, combiner);
}
