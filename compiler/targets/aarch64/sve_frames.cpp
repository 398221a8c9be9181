/* Reports the part of a function's frame that holds SVE registers, for targets/cpu/stack_size.c. LLVM's own
 * report leaves it out, because in general its size is known only when the code runs. */
#include "compiler/targets/aarch64/aarch64.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

struct SveFrameReport : MachineFunctionPass {
    static inline char id;

    SveFrameReport() : MachineFunctionPass(id)
    {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &code) override
    {
        enum { SLOT_ALIGNMENT = 16 };
        const Function &function = code.getFunction();
        const MachineFrameInfo &frame = code.getFrameInfo();
        uint64_t size = 0;
        for (int slot = frame.getObjectIndexBegin(); slot < frame.getObjectIndexEnd(); slot++)
            if (!frame.isDeadObjectIndex(slot) && frame.hasScalableStackID(slot))
                size += alignTo(frame.getObjectSize(slot), SLOT_ALIGNMENT);
        if (size && function.hasFnAttribute("warn-stack-size")) {
            size *= function.getFnAttribute(Attribute::VScaleRange).getVScaleRangeMin();
            function.getContext().diagnose(DiagnosticInfoStackSize(function, size, 0, DS_Warning));
        }
        return false;
    }
};

} // namespace

void aarch64_report_sve_frames(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &machine, PassManagerBase &, TargetPassConfig *passes) {
            if (machine.getTargetTriple().isAArch64())
                passes->insertPass(&ExpandPostRAPseudosID, new SveFrameReport);
        });
}
