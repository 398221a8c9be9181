/* Skips passes of LLVM's code generator by their names, which only its C++ interface can do. */
#include "compiler/targets/nvptx/budget.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>

using namespace llvm;

namespace
{

struct CheapPassesOnly : OptPassGate {
    bool isEnabled() const override
    {
        return true;
    }

    bool shouldRunPass(StringRef name, StringRef) const override
    {
        return name != "slsr" && name != "nary-reassociate";
    }
};

} // namespace

void nvptx_skip_costly_passes(LLVMModuleRef module, size_t most_instructions)
{
    static CheapPassesOnly gate;
    for (const Function &function : *unwrap(module))
        if (function.getInstructionCount() > most_instructions)
            unwrap(module)->getContext().setOptPassGate(gate);
}
