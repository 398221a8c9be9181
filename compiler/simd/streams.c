/* Marks the stores that may bypass the cache: those to a buffer of its own that the kernel does not read.
 * Whether that pays depends on the size of the data, so it is a tactic that a variant asks for. */
#include "compiler/bridge.h"
#include "compiler/simd/simd.h"

static bool is_read(const struct simd *simd, LLVMValueRef store)
{
    FOR_EACH_BLOCK (block, simd->kernel)
        FOR_EACH_INSTRUCTION (other, block)
            if (access_pointer(other) && !LLVMIsAStoreInst(other) && !instruction_is_repeatable(other) &&
                bridge_may_alias(store, other))
                return true;
    return false;
}

void simd_mark_streams(struct simd *simd)
{
    enum { MOST_STORES = 64 };
    unsigned count = 0;
    FOR_EACH_BLOCK (block, simd->kernel) {
        FOR_EACH_INSTRUCTION (store, block) {
            if (!LLVMIsAStoreInst(store) || !access_is_plain(store) ||
                LLVMGetPointerAddressSpace(LLVMTypeOf(access_pointer(store))) != SPACE_GLOBAL)
                continue;
            if (++count > MOST_STORES)
                return;
            if (is_read(simd, store))
                continue;
            simd->job->code->facts.tactics |= TACTIC_STREAM;
            if (simd->job->specialization->tactics & TACTIC_STREAM)
                simd_mark(store, MARK_STREAMING);
        }
    }
}
