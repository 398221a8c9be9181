/* C functions for the parts of LLVM that its own C interface does not offer. */
#include "compiler/ir/llvm_ext.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

const char *llvm_ext_inline(LLVMValueRef call, llvm_ext_visitor *visit_call, void *context)
{
    InlineFunctionInfo info;
    InlineResult result = InlineFunction(*unwrap<CallBase>(call), info);
    if (!result.isSuccess())
        return result.getFailureReason();
    for (CallBase *added : info.InlinedCallSites)
        if (visit_call)
            visit_call(wrap(added), context);
    return nullptr;
}

void llvm_ext_set_fast_math_flags(LLVMValueRef instruction, LLVMFastMathFlags flags)
{
    unwrap<Instruction>(instruction)->copyFastMathFlags(FastMathFlags());
    LLVMSetFastMathFlags(instruction, flags);
}

LLVMValueRef llvm_ext_copy_flags(LLVMValueRef value, LLVMValueRef model)
{
    auto *instruction = dyn_cast<Instruction>(unwrap(value));
    if (instruction && instruction->use_empty())
        instruction->copyIRFlags(unwrap(model));
    return value;
}

void llvm_ext_drop_poison_flags(LLVMValueRef instruction)
{
    unwrap<Instruction>(instruction)->dropPoisonGeneratingAnnotations();
    unwrap<Instruction>(instruction)->dropUBImplyingAttrsAndMetadata();
}

bool llvm_ext_may_alias(LLVMValueRef a, LLVMValueRef b)
{
    MemoryLocation first = MemoryLocation::get(unwrap<Instruction>(a)),
                   second = MemoryLocation::get(unwrap<Instruction>(b));
    unsigned spaces[] = {first.Ptr->getType()->getPointerAddressSpace(),
                         second.Ptr->getType()->getPointerAddressSpace()};
    if (spaces[0] && spaces[1] && spaces[0] != spaces[1])
        return false;
    return ScopedNoAliasAAResult::mayAliasInScopes(first.AATags.Scope, second.AATags.NoAlias) &&
           ScopedNoAliasAAResult::mayAliasInScopes(second.AATags.Scope, first.AATags.NoAlias);
}

void llvm_ext_signed_range(LLVMValueRef value, int64_t *lowest, int64_t *highest)
{
    ConstantRange range = computeConstantRange(unwrap(value), true);
    if (auto *instruction = dyn_cast<Instruction>(unwrap(value)))
        range = range.intersectWith(
            ConstantRange::fromKnownBits(computeKnownBits(instruction, instruction->getDataLayout()), true),
            ConstantRange::Signed);
    *lowest = range.getSignedMin().getSExtValue();
    *highest = range.getSignedMax().getSExtValue();
}

unsigned llvm_ext_significant_bits(LLVMModuleRef module, LLVMValueRef value)
{
    return ComputeMaxSignificantBits(unwrap(value), unwrap(module)->getDataLayout());
}

LLVMValueRef llvm_ext_extract_function(const LLVMBasicBlockRef *blocks, size_t count)
{
    CodeExtractorAnalysisCache cache(*unwrap(blocks[0])->getParent());
    return wrap(CodeExtractor(ArrayRef(reinterpret_cast<BasicBlock *const *>(blocks), count))
                    .extractCodeRegion(cache));
}

static AttributeList shift_attributes(LLVMContext &context, AttributeList old, unsigned own, unsigned added)
{
    SmallVector<AttributeSet> parameters(added);
    for (unsigned index = 0; index < own; index++)
        parameters.push_back(old.getParamAttrs(index));
    return AttributeList::get(context, old.getFnAttrs().removeAttribute(context, Attribute::Memory),
                              old.getRetAttrs(), parameters);
}

static void prepend_arguments(CallInst *old, Function *callee, ArrayRef<Type *> added)
{
    SmallVector<Value *> arguments;
    for (Type *type : added)
        arguments.push_back(PoisonValue::get(type));
    append_range(arguments, old->args());
    CallInst *call = CallInst::Create(callee, arguments, "", old->getIterator());
    call->setAttributes(
        shift_attributes(old->getContext(), old->getAttributes(), old->arg_size(), added.size()));
    call->setCallingConv(old->getCallingConv());
    call->copyMetadata(*old);
    call->takeName(old);
    old->replaceAllUsesWith(call);
    old->eraseFromParent();
}

LLVMValueRef llvm_ext_prepend_parameters(LLVMValueRef function, LLVMTypeRef *types, unsigned count)
{
    Function *old = unwrap<Function>(function);
    ArrayRef<Type *> added(unwrap(types), count);
    SmallVector<Type *> parameters(added);
    append_range(parameters, old->getFunctionType()->params());
    Function *result = Function::Create(FunctionType::get(old->getReturnType(), parameters, old->isVarArg()),
                                        old->getLinkage(), old->getAddressSpace());
    old->getParent()->getFunctionList().insert(old->getIterator(), result);
    result->copyAttributesFrom(old);
    result->setAttributes(shift_attributes(old->getContext(), old->getAttributes(), old->arg_size(), count));
    result->copyMetadata(old, 0);
    result->takeName(old);
    result->splice(result->begin(), old);
    for (Argument &parameter : old->args()) {
        parameter.replaceAllUsesWith(result->getArg(count + parameter.getArgNo()));
        result->getArg(count + parameter.getArgNo())->takeName(&parameter);
    }
    for (Use &use : make_early_inc_range(old->uses()))
        if (auto *call = dyn_cast<CallInst>(use.getUser()); call && call->isCallee(&use))
            prepend_arguments(call, result, added);
    old->replaceAllUsesWith(result);
    old->eraseFromParent();
    return wrap(result);
}

void llvm_ext_make_plain(LLVMValueRef access)
{
    if (auto *update = dyn_cast<AtomicRMWInst>(unwrap(access))) {
        lowerAtomicRMWInst(update);
    } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(unwrap(access))) {
        lowerAtomicCmpXchgInst(exchange);
    } else {
        if (LLVMIsAtomic(access))
            LLVMSetAtomicSyncScopeID(access, SyncScope::System);
        LLVMSetOrdering(access, LLVMAtomicOrderingNotAtomic);
        LLVMSetVolatile(access, false);
    }
}

LLVMValueRef llvm_ext_fold_constant(LLVMModuleRef module, LLVMValueRef constant)
{
    return wrap(ConstantFoldConstant(unwrap<Constant>(constant), unwrap(module)->getDataLayout()));
}

void llvm_ext_expand_constant_users(LLVMValueRef global)
{
    convertUsersOfConstantsToInstructions(unwrap<Constant>(global));
}

LLVMValueRef llvm_ext_guard(LLVMValueRef instruction, LLVMValueRef condition)
{
    auto *guarded = unwrap<Instruction>(instruction);
    Instruction *allowed = nullptr, *refused = nullptr;
    SplitBlockAndInsertIfThenElse(unwrap(condition), guarded->getIterator(), &allowed, &refused,
                                  MDBuilder(guarded->getContext()).createBranchWeights(2000, 1, true));
    if (!guarded->use_empty()) {
        PHINode *phi = PHINode::Create(guarded->getType(), 2, "", guarded->getIterator());
        guarded->replaceAllUsesWith(phi);
        phi->addIncoming(guarded, allowed->getParent());
        phi->addIncoming(Constant::getNullValue(guarded->getType()), refused->getParent());
    }
    guarded->moveBefore(allowed->getIterator());
    return wrap(refused);
}

LLVMValueRef llvm_ext_build_offset(LLVMBuilderRef builder, LLVMValueRef element_pointer)
{
    const DataLayout &layout = unwrap(builder)->GetInsertBlock()->getDataLayout();
    return wrap(emitGEPOffset(unwrap(builder), layout, unwrap<User>(element_pointer), true));
}

void llvm_ext_infer_address_spaces(LLVMValueRef function)
{
    const unsigned generic = 0;
    FunctionAnalysisManager analyses;
    analyses.registerPass([] { return PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return AssumptionAnalysis(); });
    analyses.registerPass([] { return DominatorTreeAnalysis(); });
    analyses.registerPass([] { return TargetIRAnalysis(); });
    InferAddressSpacesPass(generic).run(*unwrap<Function>(function), analyses);
}

static bool accesses_whole_variable(const User *user, const AllocaInst *variable)
{
    const auto *load = dyn_cast<LoadInst>(user);
    const auto *store = dyn_cast<StoreInst>(user);
    return ((load && load->isSimple()) ||
            (store && store->isSimple() && store->getValueOperand() != variable)) &&
           getLoadStoreType(user) == variable->getAllocatedType();
}

void llvm_ext_promote_variables(LLVMValueRef function)
{
    SmallVector<AllocaInst *> variables;
    for (Instruction &instruction : unwrap<Function>(function)->getEntryBlock())
        if (auto *variable = dyn_cast<AllocaInst>(&instruction))
            variables.push_back(variable);
    for (AllocaInst *variable : variables) {
        if (!all_of(variable->users(),
                    [&](const User *user) { return accesses_whole_variable(user, variable); }))
            continue;
        /* Without a first store, reading the variable too early would give poison instead of some value. */
        IRBuilder<>(variable->getNextNode())
            .CreateStore(UndefValue::get(variable->getAllocatedType()), variable);
        SmallVector<Instruction *> accesses;
        for (User *user : variable->users())
            accesses.push_back(cast<Instruction>(user));
        SSAUpdater updater;
        LoadAndStorePromoter(SmallVector<const Instruction *>(accesses.begin(), accesses.end()), updater)
            .run(accesses);
        variable->eraseFromParent();
    }
}

LLVMValueRef llvm_ext_underlying_object(LLVMValueRef pointer)
{
    const unsigned longest_chain = 256;
    SmallVector<const Value *, 4> objects;
    getUnderlyingObjects(unwrap(pointer), objects, nullptr, longest_chain);
    erase_if(objects, IsaPred<UndefValue>);
    return objects.size() == 1 ? wrap(objects.front()) : nullptr;
}

LLVMValueRef llvm_ext_strip_offsets(LLVMModuleRef ir, LLVMValueRef pointer, int64_t *offset)
{
    return wrap(GetPointerBaseWithConstantOffset(unwrap(pointer), *offset, unwrap(ir)->getDataLayout()));
}

void llvm_ext_visit_loops(LLVMValueRef function, void (*visit)(const struct llvm_ext_loop *, void *),
                          void *context)
{
    Function &body = *unwrap<Function>(function);
    DominatorTree dominators(body);
    LoopInfo loops(dominators);
    AssumptionCache assumptions(body);
    TargetLibraryInfoImpl known_functions(body.getParent()->getTargetTriple());
    TargetLibraryInfo library(known_functions);
    ScalarEvolution evolution(body, library, assumptions, dominators, loops);
    auto outer_first = loops.getLoopsInPreorder();
    for (const Loop *loop : reverse(outer_first)) {
        if (!loop->getLoopLatch())
            continue;
        llvm_ext_loop found = {wrap(loop->getLoopLatch()->getTerminator()),
                               reinterpret_cast<const LLVMBasicBlockRef *>(loop->getBlocks().data()),
                               loop->getNumBlocks(),
                               loop,
                               &loops,
                               &evolution};
        visit(&found, context);
    }
}

unsigned llvm_ext_trip_count(const struct llvm_ext_loop *loop)
{
    return static_cast<ScalarEvolution *>(loop->evolution)
        ->getSmallConstantTripCount(static_cast<const Loop *>(loop->loop));
}

LLVMValueRef llvm_ext_build_repeat_count(const struct llvm_ext_loop *loop)
{
    auto &evolution = *static_cast<ScalarEvolution *>(loop->evolution);
    const auto *own = static_cast<const Loop *>(loop->loop);
    const SCEV *count = evolution.getBackedgeTakenCount(own);
    auto is_in_other_loop = [&](const SCEV *part) {
        const Loop *home = isa<SCEVAddRecExpr>(part) ? cast<SCEVAddRecExpr>(part)->getLoop() : nullptr;
        if (const auto *unknown = dyn_cast<SCEVUnknown>(part);
            unknown && isa<Instruction>(unknown->getValue()))
            home = static_cast<const LoopInfo *>(loop->all_loops)
                       ->getLoopFor(cast<Instruction>(unknown->getValue())->getParent());
        return home && !home->contains(own);
    };
    if (isa<SCEVCouldNotCompute>(count) || SCEVExprContains(count, is_in_other_loop) ||
        !own->getLoopPreheader() || evolution.getTypeSizeInBits(count->getType()) > 64)
        return nullptr;
    Instruction *place = own->getLoopPreheader()->getTerminator();
    count = evolution.getNoopOrZeroExtend(count, Type::getInt64Ty(place->getContext()));
    SCEVExpander expander(evolution, "repeats");
    return expander.isSafeToExpandAt(count, place) ? wrap(expander.expandCodeFor(count, nullptr, place))
                                                   : nullptr;
}

static bool is_small_constant(const SCEV *expression, int64_t *number)
{
    const auto *constant = dyn_cast<SCEVConstant>(expression);
    if (!constant || !constant->getAPInt().isSignedIntN(32))
        return false;
    *number = constant->getAPInt().getSExtValue();
    return true;
}

bool llvm_ext_address_step(const struct llvm_ext_loop *loop, LLVMValueRef pointer, int64_t *step)
{
    auto &evolution = *static_cast<ScalarEvolution *>(loop->evolution);
    const auto *own = static_cast<const Loop *>(loop->loop);
    const SCEV *address = evolution.getSCEV(unwrap(pointer));
    const auto *moving = dyn_cast<SCEVAddRecExpr>(address);
    *step = 0;
    return evolution.isLoopInvariant(address, own) ||
           (moving && moving->getLoop() == own &&
            is_small_constant(moving->getStepRecurrence(evolution), step));
}

bool llvm_ext_address_distance(const struct llvm_ext_loop *loop, LLVMValueRef from, LLVMValueRef to,
                               int64_t *distance)
{
    auto &evolution = *static_cast<ScalarEvolution *>(loop->evolution);
    return LLVMTypeOf(from) == LLVMTypeOf(to) &&
           is_small_constant(
               evolution.getMinusSCEV(evolution.getSCEV(unwrap(to)), evolution.getSCEV(unwrap(from))),
               distance);
}
