/* C functions that configure LLVM's code generator and read its reports. */
#include "compiler/ir/llvm_ext.h"

#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

void llvm_ext_define_level_less(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &machine, PassManagerBase &, TargetPassConfig *passes) {
            if (machine.getOptLevel() != CodeGenOptLevel::Less)
                return;
            passes->disablePass(&EarlyMachineLICMID);
            passes->disablePass(&MachineLICMID);
        });
}

uint64_t llvm_ext_reported_frame_size(LLVMDiagnosticInfoRef diagnostic)
{
    const auto *report = dyn_cast<DiagnosticInfoStackSize>(reinterpret_cast<DiagnosticInfo *>(diagnostic));
    return report ? report->getStackSize() : 0;
}
