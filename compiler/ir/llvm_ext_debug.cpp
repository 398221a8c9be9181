/* The functions of llvm_ext.h that edit debug information. */
#include "compiler/ir/llvm_ext.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

void llvm_ext_name_subprogram(LLVMMetadataRef subprogram, const char *name)
{
    const unsigned name_operand = 2, producer_operand = 1;
    auto *function = unwrap<DISubprogram>(subprogram);
    function->replaceOperandWith(name_operand, MDString::get(function->getContext(), name));
    function->replaceLinkageName(nullptr);

    /* gdb trusts the marked end of a prologue only if the name of the producer starts with "clang". */
    function->getUnit()->replaceOperandWith(producer_operand,
                                            MDString::get(function->getContext(), "clang in Weft"));
}

static AllocaInst *store_on_stack(Function &function, Value *value)
{
    IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder.SetCurrentDebugLocation(DebugLoc());
    AllocaInst *slot = builder.CreateAlloca(value->getType());
    builder.CreateStore(value, slot);
    return slot;
}

void llvm_ext_describe_as_variable(LLVMValueRef global, LLVMValueRef function)
{
    Function &owner = *unwrap<Function>(function);
    DISubprogram *scope = owner.getSubprogram();
    SmallVector<DIGlobalVariableExpression *> descriptions;
    unwrap<GlobalVariable>(global)->getDebugInfo(descriptions);
    if (descriptions.empty() || descriptions[0]->getVariable()->getScope() != scope)
        return;

    SmallVector<Metadata *> others;
    for (DIGlobalVariableExpression *other : scope->getUnit()->getGlobalVariables())
        if (other != descriptions[0])
            others.push_back(other);
    scope->getUnit()->replaceGlobalVariables(MDTuple::get(owner.getContext(), others));

    DIBuilder describer(*owner.getParent());
    const DIGlobalVariable *old = descriptions[0]->getVariable();
    AllocaInst *slot = store_on_stack(owner, unwrap(global));
    describer.insertDeclare(
        slot,
        describer.createAutoVariable(scope, old->getName(), old->getFile(), old->getLine(), old->getType()),
        describer.createExpression({dwarf::DW_OP_deref}),
        DILocation::get(owner.getContext(), old->getLine(), 0, scope), std::next(slot->getIterator()));
}

void llvm_ext_anchor_variables(LLVMValueRef function)
{
    Function &owner = *unwrap<Function>(function);
    if (DISubprogram *scope = owner.getSubprogram())
        owner.getEntryBlock().getTerminator()->setDebugLoc(
            DILocation::get(owner.getContext(), scope->getScopeLine(), 0, scope));

    DenseMap<Value *, AllocaInst *> slots;
    for (Instruction &instruction : instructions(owner)) {
        for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
            Value *address = record.isDbgDeclare() ? record.getAddress() : nullptr;
            int64_t offset = 0;
            Value *base =
                address ? GetPointerBaseWithConstantOffset(address, offset, owner.getDataLayout()) : nullptr;
            if (!isa_and_nonnull<Argument>(base))
                continue;
            AllocaInst *&slot = slots[base];
            if (!slot)
                slot = store_on_stack(owner, base);
            record.replaceVariableLocationOp(address, slot);
            record.setExpression(
                DIExpression::prepend(record.getExpression(), DIExpression::DerefBefore, offset));
        }
    }
}

bool llvm_ext_has_full_debug_info(LLVMValueRef instruction)
{
    const DISubprogram *scope = unwrap<Instruction>(instruction)->getFunction()->getSubprogram();
    return scope && scope->getUnit()->getEmissionKind() == DICompileUnit::FullDebug;
}
