/* Machine passes that work around two faults in LLVM 22's x86 back end, each of which lets a masked access
 * reach memory that its mask excludes. They run just after instruction selection. */
#include "compiler/targets/x86/x86.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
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

/* The back end widens a mask with zeros by moving its low part to another register. It later takes that move
 * for a plain copy, and drops it when the result is spilled. This pass replaces the move by an `or`, which
 * clears the same bits and is kept. At this stage copies have not become moves yet, so every move between
 * mask registers is a widening.
 *
 *     kmovb %k0, %k1    =>    korb %k0, %k0, %k1 */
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

bool is_masked(const TargetInstrInfo &instructions, const MachineInstr &instruction)
{
    StringRef name = instructions.getName(instruction.getOpcode());
    return name.starts_with("V") && (name.ends_with("k") || name.ends_with("kz"));
}

/* The back end folds a masked load into an operation that has the same mask. To save a copy, it may later
 * unfold that operation into a load without the mask. This pass prevents the folding, by marking such a load
 * as volatile. */
struct MaskedLoadKeeping : MachineFunctionPass {
    static inline char id;

    MaskedLoadKeeping() : MachineFunctionPass(id)
    {
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        const TargetInstrInfo &instructions = *function.getSubtarget().getInstrInfo();
        auto may_take_load = [&](const MachineInstr &user) {
            return user.isCopy() || is_masked(instructions, user);
        };
        bool has_changed = false;
        for (MachineBasicBlock &block : function)
            for (MachineInstr &load : block) {
                if (!load.canFoldAsLoad() || !load.hasOneMemOperand() || !is_masked(instructions, load) ||
                    none_of(function.getRegInfo().use_nodbg_instructions(load.getOperand(0).getReg()),
                            may_take_load))
                    continue;
                const MachineMemOperand *access = load.memoperands().front();
                load.setMemRefs(function, function.getMachineMemOperand(
                                              access, access->getFlags() | MachineMemOperand::MOVolatile));
                has_changed = true;
            }
        return has_changed;
    }
};

} // namespace

void x86_protect_masks(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &machine, PassManagerBase &, TargetPassConfig *passes) {
            if (!machine.getTargetTriple().isX86())
                return;
            passes->insertPass(&FinalizeISelID, new MaskWidening);
            passes->insertPass(&FinalizeISelID, new MaskedLoadKeeping);
        });
}
