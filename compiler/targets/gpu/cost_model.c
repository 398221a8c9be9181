/* Lends LLVM's back end for the portable IR's triple to the GPU targets that emit their code themselves. The
 * optimiser then knows that branches diverge, that 64-bit arithmetic is slow, and how wide an access can be.
 */
#include "compiler/ir/portable.h"
#include "compiler/targets/gpu/gpu.h"

#include <llvm-c/Target.h>
#include <pthread.h>

static void register_back_end(void)
{
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

void gpu_register_portable_back_end(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_back_end);
}

LLVMTargetMachineRef gpu_create_cost_model(void)
{
    LLVMTargetRef target = NULL;
    LLVMGetTargetFromTriple(PORTABLE_TRIPLE, &target, NULL);
    return LLVMCreateTargetMachine(target, PORTABLE_TRIPLE, "sm_80", "", LLVMCodeGenLevelAggressive,
                                   LLVMRelocDefault, LLVMCodeModelDefault);
}
