/* Makes an assignment to some components of a vector in memory store only those components. Clang, and so
 * most SPIR-V, loads the vector, changes it and stores all of it, which undoes other work-items' stores to
 * the other components.
 *
 * Expects the program's own functions, unoptimised. Under WEFT_CHECK, loads also shrink to the components
 * that are used, so that reading one component is not reported as a read of the others.
 *
 *     %old = load <4 x float>, ptr %p
 *     %new = insertelement %old, float %y, 1      =>      store float %y, ptr (%p + 4)
 *     store <4 x float> %new, ptr %p */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

enum { MAX_COMPONENTS = 16 };

/* Bit n stands for component n. */
typedef uint32_t component_set;

struct component {
    LLVMValueRef vector; /* NULL if the component is undefined */
    unsigned index;
};

static LLVMTypeRef accessed_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

static uint64_t size_of(const struct job *job, LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(job->ir), type);
}

static component_set all_components(LLVMTypeRef type)
{
    return (1U << LLVMGetVectorSize(type)) - 1;
}

static LLVMValueRef number(const struct job *job, uint64_t value)
{
    return LLVMConstInt(LLVMInt32TypeInContext(job->context), value, false);
}

/* Private variables are left whole, because no other work-item sees them. */
static bool is_shared_vector_access(const struct job *job, LLVMValueRef instruction)
{
    if ((!LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction)) || LLVMIsAtomic(instruction))
        return false;
    LLVMTypeRef type = accessed_type(instruction);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind || LLVMGetVectorSize(type) > MAX_COMPONENTS ||
        LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->ir), LLVMGetElementType(type)) % 8)
        return false;
    return !LLVMIsAAllocaInst(llvm_ext_underlying_object(ir_accessed_pointer(instruction)));
}

/* Follows a component back through shuffles and insertions, to the vector that first held it. */
static struct component origin_of(LLVMValueRef vector, unsigned index)
{
    for (;;) {
        if (LLVMIsAShuffleVectorInst(vector)) {
            int chosen = LLVMGetMaskValue(vector, index);
            if (chosen == LLVMGetUndefMaskElem())
                return (struct component){0};
            unsigned length = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(vector, 0)));
            vector = LLVMGetOperand(vector, (unsigned)chosen / length);
            index = (unsigned)chosen % length;
        } else if (LLVMIsAInsertElementInst(vector) && LLVMIsAConstantInt(LLVMGetOperand(vector, 2)) &&
                   LLVMConstIntGetZExtValue(LLVMGetOperand(vector, 2)) != index) {
            vector = LLVMGetOperand(vector, 0);
        } else {
            return (struct component){LLVMIsUndef(vector) ? NULL : vector, index};
        }
    }
}

/* The components at the address of `store` that an earlier instruction may have written. */
static component_set written_by(const struct job *job, LLVMValueRef instruction, LLVMValueRef store)
{
    LLVMTypeRef type = accessed_type(store);
    LLVMValueRef callee = ir_callee(instruction);
    if (callee && LLVMGetIntrinsicID(callee) && !LLVMIsAMemIntrinsic(instruction))
        return 0;
    if (LLVMIsACallInst(instruction) || LLVMIsAtomic(instruction))
        return all_components(type);
    if (!LLVMIsAStoreInst(instruction) || !llvm_ext_may_alias(instruction, store))
        return 0;

    int64_t start = 0, first = 0;
    if (llvm_ext_strip_offsets(job->ir, ir_accessed_pointer(instruction), &start) !=
        llvm_ext_strip_offsets(job->ir, ir_accessed_pointer(store), &first))
        return all_components(type);
    int64_t end = start + (int64_t)size_of(job, accessed_type(instruction));
    int64_t size = (int64_t)size_of(job, LLVMGetElementType(type));
    component_set written = 0;
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++)
        if (start < first + (i + 1) * size && first + i * size < end)
            written |= 1U << i;
    return written;
}

/* The components of `value` that memory still holds at the address of `store`. There are none unless `value`
 * was loaded from there, earlier in the block. */
static component_set still_in_memory(const struct job *job, LLVMValueRef value, LLVMValueRef store)
{
    if (!LLVMIsALoadInst(value) || ir_accessed_pointer(value) != ir_accessed_pointer(store) ||
        LLVMGetInstructionParent(value) != LLVMGetInstructionParent(store))
        return 0;
    component_set held = all_components(accessed_type(store));
    for (LLVMValueRef at = LLVMGetNextInstruction(value); held && at != store;
         at = LLVMGetNextInstruction(at))
        held &= ~written_by(job, at, store);
    return held;
}

/* Repeats a load or store for the components from `index` on. `stored` is NULL for a load of one component.
 */
static LLVMValueRef access_part(const struct job *job, LLVMBuilderRef builder, LLVMValueRef whole,
                                LLVMValueRef index, LLVMValueRef stored)
{
    LLVMTypeRef element = LLVMGetElementType(accessed_type(whole));
    uint64_t offset =
        size_of(job, element) * (LLVMIsAConstantInt(index) ? LLVMConstIntGetZExtValue(index) : 1);
    uint64_t alignments = offset | LLVMGetAlignment(whole);
    index = LLVMBuildIntCast2(builder, index, LLVMInt64TypeInContext(job->context), false, "");
    LLVMValueRef address = LLVMBuildInBoundsGEP2(builder, element, ir_accessed_pointer(whole), &index, 1, "");
    LLVMValueRef part =
        stored ? LLVMBuildStore(builder, stored, address) : LLVMBuildLoad2(builder, element, address, "");
    LLVMSetAlignment(part, (unsigned)(alignments & -alignments));
    LLVMSetVolatile(part, LLVMGetVolatile(whole));
    return part;
}

/* Picks `count` components straight from their origins, which leaves the load of the old vector unused. */
static LLVMValueRef build_part(const struct job *job, LLVMBuilderRef builder, LLVMValueRef vector,
                               unsigned first, unsigned count)
{
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(vector));
    LLVMValueRef part = LLVMGetPoison(LLVMVectorType(element, count));
    for (unsigned i = 0; i < count; i++) {
        struct component origin = origin_of(vector, first + i);
        LLVMValueRef value =
            LLVMIsAInsertElementInst(origin.vector) && LLVMIsAConstantInt(LLVMGetOperand(origin.vector, 2))
                ? LLVMGetOperand(origin.vector, 1)
                : LLVMBuildExtractElement(builder, origin.vector, number(job, origin.index), "");
        part = count > 1 ? LLVMBuildInsertElement(builder, part, value, number(job, i), "") : value;
    }
    return part;
}

/* Stores the changed components. Neighbours are stored together, in aligned runs whose length is a power
 * of two. */
static void store_components(const struct job *job, LLVMBuilderRef builder, LLVMValueRef store,
                             component_set changed)
{
    while (changed) {
        unsigned first = __builtin_ctz(changed), count = MAX_COMPONENTS;
        while (first % count || ~(changed >> first) & ((1U << count) - 1))
            count /= 2;
        access_part(job, builder, store, number(job, first),
                    build_part(job, builder, LLVMGetOperand(store, 0), first, count));
        changed &= ~(((1U << count) - 1) << first);
    }
}

/* Deletes an instruction that has no use, and then the shuffles, insertions and loads that only it used. */
static void erase_with_sources(struct job *job, LLVMValueRef instruction)
{
    ARRAY(LLVMValueRef) unused = {0};
    ARRAY_PUSH(&job->arena, unused, instruction);
    while (unused.count) {
        instruction = unused.items[--unused.count];
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef source = LLVMGetOperand(instruction, i);
            LLVMSetOperand(instruction, i, LLVMGetPoison(LLVMTypeOf(source)));
            if (LLVMGetTypeKind(LLVMTypeOf(source)) == LLVMVectorTypeKind &&
                (LLVMIsAShuffleVectorInst(source) || LLVMIsAInsertElementInst(source) ||
                 LLVMIsALoadInst(source)) &&
                !LLVMGetFirstUse(source))
                ARRAY_PUSH(&job->arena, unused, source);
        }
        LLVMInstructionEraseFromParent(instruction);
    }
}

static void split_store(struct job *job, LLVMBuilderRef builder, LLVMValueRef store)
{
    LLVMValueRef value = LLVMGetOperand(store, 0);
    component_set all = all_components(LLVMTypeOf(value)), kept = 0, changed = 0;
    if (LLVMIsAInsertElementInst(value) && still_in_memory(job, LLVMGetOperand(value, 0), store) == all) {
        access_part(job, builder, store, LLVMGetOperand(value, 2), LLVMGetOperand(value, 1));
        erase_with_sources(job, store);
        return;
    }
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(value)); i++) {
        struct component origin = origin_of(value, i);
        if (origin.vector && origin.index == i && still_in_memory(job, origin.vector, store) >> i & 1)
            kept |= 1U << i;
        else if (origin.vector)
            changed |= 1U << i;
    }
    if (kept && changed) {
        store_components(job, builder, store, changed);
        erase_with_sources(job, store);
    }
}

/* The components of a vector that one of its users reads. */
static component_set read_by(LLVMValueRef user, LLVMValueRef vector)
{
    component_set read = 0;
    if (!LLVMIsAShuffleVectorInst(user))
        return all_components(LLVMTypeOf(vector));
    for (unsigned i = 0; i < LLVMGetNumMaskElements(user); i++) {
        struct component origin = origin_of(user, i);
        read |= origin.vector == vector ? 1U << origin.index : 0;
    }
    return read;
}

static void split_load(struct job *job, LLVMBuilderRef builder, LLVMValueRef load)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    component_set read = 0;
    FOR_EACH_USE (use, load) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef index = LLVMIsAExtractElementInst(user) ? LLVMGetOperand(user, 1) : NULL;
        if (LLVMIsAConstantInt(index) && LLVMConstIntGetZExtValue(index) < LLVMGetVectorSize(type))
            read |= 1U << LLVMConstIntGetZExtValue(index);
        else
            read |= read_by(user, load);
    }
    if (read == all_components(type))
        return;
    LLVMValueRef vector = LLVMConstNull(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++)
        if (read >> i & 1)
            vector = LLVMBuildInsertElement(
                builder, vector, access_part(job, builder, load, number(job, i), NULL), number(job, i), "");
    ir_replace(load, vector);
}

static void split_accesses(struct job *job, LLVMOpcode opcode)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (access, block) {
                if (LLVMGetInstructionOpcode(access) != opcode || !is_shared_vector_access(job, access))
                    continue;
                LLVMPositionBuilderBefore(builder, access);
                (opcode == LLVMStore ? split_store : split_load)(job, builder, access);
            }
    LLVMDisposeBuilder(builder);
}

void pass_split_components(struct job *job)
{
    split_accesses(job, LLVMStore);
    if (compiler_check_level() != CHECK_NOTHING)
        split_accesses(job, LLVMLoad);
}
