/* Lowers the atomic and fence primitives to LLVM's instructions. The built-ins cannot use those directly,
 * because Clang cannot emit the sync scopes of the portable IR.
 *
 * Expects inlined code in SSA form. An order or a scope that is not a constant becomes the strongest one.
 * An access to local memory gets the scope of the work-group at most.
 *
 *     call i32 @__weft_atomic_uint(ATOMIC_ADD, ptr %p, i32 1, i32 0, relaxed, device)
 *         =>   atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") monotonic */
#include "compiler/passes/passes.h"

#include "compiler/builtins/atomic_operation.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/legacy_fence.h"

#include <string.h>

enum operand { OPERATION, POINTER, VALUE, EXPECTED, ORDER, SCOPE };

/* The values of OpenCL C's memory_order and memory_scope. */
enum { ORDER_RELAXED = 0, ORDER_ACQUIRE = 2, ORDER_RELEASE, ORDER_ACQUIRE_RELEASE };
enum { SCOPE_WORK_ITEM, SCOPE_WORK_GROUP, SCOPE_DEVICE, SCOPE_ALL_DEVICES, SCOPE_SUB_GROUP };

static uint64_t constant_or_largest(LLVMValueRef value)
{
    return LLVMIsAConstantInt(value) ? LLVMConstIntGetZExtValue(value) : UINT64_MAX;
}

static LLVMAtomicOrdering ordering_of(LLVMValueRef order, bool reads, bool writes)
{
    uint64_t value = constant_or_largest(order);
    if (value > ORDER_ACQUIRE_RELEASE)
        return LLVMAtomicOrderingSequentiallyConsistent;

    bool acquires = reads && (value == ORDER_ACQUIRE || value == ORDER_ACQUIRE_RELEASE);
    bool releases = writes && value >= ORDER_RELEASE;
    if (acquires)
        return releases ? LLVMAtomicOrderingAcquireRelease : LLVMAtomicOrderingAcquire;
    return releases ? LLVMAtomicOrderingRelease : LLVMAtomicOrderingMonotonic;
}

static unsigned scope_of(LLVMValueRef scope, bool is_local)
{
    uint64_t value = constant_or_largest(scope);
    const char *name = value == SCOPE_DEVICE ? PORTABLE_SCOPE_DEVICE : PORTABLE_SCOPE_SYSTEM;
    if (is_local || value == SCOPE_WORK_ITEM || value == SCOPE_WORK_GROUP || value == SCOPE_SUB_GROUP)
        name = PORTABLE_SCOPE_GROUP;
    return LLVMGetSyncScopeID(LLVMGetValueContext(scope), name, strlen(name));
}

static LLVMValueRef without_cast(LLVMValueRef pointer)
{
    bool is_cast = LLVMIsAAddrSpaceCastInst(pointer) ||
                   (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMAddrSpaceCast);
    return is_cast ? LLVMGetOperand(pointer, 0) : pointer;
}

static LLVMValueRef make_atomic(LLVMValueRef access, LLVMAtomicOrdering ordering, unsigned scope)
{
    LLVMSetOrdering(access, ordering);
    LLVMSetAtomicSyncScopeID(access, scope);
    return access;
}

static LLVMValueRef build_access(LLVMBuilderRef builder, LLVMValueRef call)
{
    static const LLVMAtomicRMWBinOp updates[] = {
        [ATOMIC_EXCHANGE] = LLVMAtomicRMWBinOpXchg,
        [ATOMIC_ADD] = LLVMAtomicRMWBinOpAdd,
        [ATOMIC_SUBTRACT] = LLVMAtomicRMWBinOpSub,
        [ATOMIC_AND] = LLVMAtomicRMWBinOpAnd,
        [ATOMIC_OR] = LLVMAtomicRMWBinOpOr,
        [ATOMIC_XOR] = LLVMAtomicRMWBinOpXor,
        [ATOMIC_MIN] = LLVMAtomicRMWBinOpMin,
        [ATOMIC_MAX] = LLVMAtomicRMWBinOpMax,
        [ATOMIC_UNSIGNED_MIN] = LLVMAtomicRMWBinOpUMin,
        [ATOMIC_UNSIGNED_MAX] = LLVMAtomicRMWBinOpUMax,
        [ATOMIC_FLOAT_ADD] = LLVMAtomicRMWBinOpFAdd,
        [ATOMIC_FLOAT_MIN] = LLVMAtomicRMWBinOpFMin,
        [ATOMIC_FLOAT_MAX] = LLVMAtomicRMWBinOpFMax,
    };
    uint64_t operation = LLVMConstIntGetZExtValue(LLVMGetOperand(call, OPERATION));
    LLVMValueRef pointer = without_cast(LLVMGetOperand(call, POINTER)), value = LLVMGetOperand(call, VALUE);
    LLVMValueRef order = LLVMGetOperand(call, ORDER);
    LLVMAtomicOrdering ordering = ordering_of(order, operation != ATOMIC_STORE, operation != ATOMIC_LOAD);
    unsigned scope = scope_of(LLVMGetOperand(call, SCOPE), ir_space_of(pointer) == SPACE_LOCAL);

    switch (operation) {
    case ATOMIC_LOAD:
        return make_atomic(LLVMBuildLoad2(builder, LLVMTypeOf(value), pointer, ""), ordering, scope);
    case ATOMIC_STORE: make_atomic(LLVMBuildStore(builder, value, pointer), ordering, scope); return value;
    case ATOMIC_COMPARE_EXCHANGE:
        return LLVMBuildExtractValue(
            builder,
            LLVMBuildAtomicCmpXchgSyncScope(builder, pointer, LLVMGetOperand(call, EXPECTED), value, ordering,
                                            ordering_of(order, true, false), scope),
            0, "");
    default: return LLVMBuildAtomicRMWSyncScope(builder, updates[operation], pointer, value, ordering, scope);
    }
}

static void lower_fence(LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMAtomicOrdering ordering = ordering_of(LLVMGetOperand(call, 0), true, true);
    if (ordering != LLVMAtomicOrderingMonotonic) {
        LLVMValueRef fence =
            LLVMBuildFenceSyncScope(builder, ordering, scope_of(LLVMGetOperand(call, 1), false), "");
        if (ir_calls(call, "__weft_fence_legacy"))
            LLVMSetMetadata(fence, ir_metadata_kind(fence, LEGACY_FENCE_METADATA),
                            LLVMMDNodeInContext(LLVMGetValueContext(fence), NULL, 0));
    }
    LLVMInstructionEraseFromParent(call);
}

void pass_lower_atomics(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (primitive, job->ir) {
        bool is_fence = ir_name_starts(primitive, "__weft_fence");
        if (!is_fence && !ir_name_starts(primitive, "__weft_atomic_"))
            continue;
        FOR_EACH_USE (use, primitive) {
            LLVMValueRef call = LLVMGetUser(use);
            LLVMPositionBuilderBefore(builder, call);
            if (is_fence)
                lower_fence(builder, call);
            else
                ir_replace(call, build_access(builder, call));
        }
        LLVMDeleteFunction(primitive);
    }
    LLVMDisposeBuilder(builder);
}
