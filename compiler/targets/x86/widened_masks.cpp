/* Works around a fault in LLVM 22's x86 back end. The back end widens a mask with zeros by moving its low
 * part to another register. It later takes that move for a plain copy, and drops it when the result is
 * spilled, so a masked access reaches past its vector. This machine pass runs after instruction selection
 * and replaces the move by an `or`, which clears the same bits and is kept.
 *
 *     kmovb %k0, %k1    =>    korb %k0, %k0, %k1 */
#include "compiler/targets/x86/x86.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

/* The back end's numbers for its instructions are not in LLVM's public headers. */
const MCInstrDesc &instruction_named(const TargetInstrInfo &instructions, StringRef name)
{
    unsigned opcode = 0;
    while (instructions.getName(opcode) != name)
        opcode++;
    return instructions.get(opcode);
}

/* At this stage copies have not become moves yet, so every move between mask registers is a widening. */
struct MaskWidening : MachineFunctionPass {
    static inline char id;

    MaskWidening() : MachineFunctionPass(id)
    {
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        const TargetInstrInfo &instructions = *function.getSubtarget().getInstrInfo();
        bool has_changed = false;
        for (MachineBasicBlock &block : function)
            for (MachineInstr &move : block) {
                StringRef name = move.isMoveReg() ? instructions.getName(move.getOpcode()) : "";
                if (!name.consume_front("KMOV") || !name.ends_with("kk"))
                    continue;
                move.setDesc(instruction_named(instructions, "KOR" + name.take_front().str() + "kk"));
                MachineInstrBuilder(function, move).add(MachineOperand(move.getOperand(1)));
                has_changed = true;
            }
        return has_changed;
    }
};

} // namespace

void x86_protect_widened_masks(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &machine, PassManagerBase &, TargetPassConfig *passes) {
            if (machine.getTargetTriple().isX86())
                passes->insertPass(&FinalizeISelID, new MaskWidening);
        });
}
