/* The C library and compiler runtime functions that LLVM's back end calls where the processor has no
 * instruction. */
#include "compiler/targets/cpu/jit/library_calls.h"

#include "base/arch.h"
#include "base/assert.h"
#include "base/common.h"

/* clang-format off */
#define BOTH_PRECISIONS(X, name) X(name) X(name##f)
#define LIBRARY_CALLS(X) \
    X(memcpy) X(memmove) X(memset) X(memcmp) \
    BOTH_PRECISIONS(X, ceil) BOTH_PRECISIONS(X, floor) BOTH_PRECISIONS(X, trunc) BOTH_PRECISIONS(X, rint) \
    BOTH_PRECISIONS(X, nearbyint) BOTH_PRECISIONS(X, round) BOTH_PRECISIONS(X, roundeven) \
    BOTH_PRECISIONS(X, fma) BOTH_PRECISIONS(X, fmod) BOTH_PRECISIONS(X, fmin) BOTH_PRECISIONS(X, fmax) \
    BOTH_PRECISIONS(X, ldexp) BOTH_PRECISIONS(X, frexp) BOTH_PRECISIONS(X, sqrt) \
    BOTH_PRECISIONS(X, sin) BOTH_PRECISIONS(X, cos) BOTH_PRECISIONS(X, sincos) BOTH_PRECISIONS(X, tan) \
    BOTH_PRECISIONS(X, exp) BOTH_PRECISIONS(X, exp2) BOTH_PRECISIONS(X, exp10) BOTH_PRECISIONS(X, pow) \
    BOTH_PRECISIONS(X, log) BOTH_PRECISIONS(X, log2) BOTH_PRECISIONS(X, log10) \
    ARCH_LIBRARY_CALLS(X) X(__powisf2) X(__powidf2) \
    X(__divti3) X(__udivti3) X(__modti3) X(__umodti3)
/* clang-format on */

/* Only the addresses of the functions matter, so all are declared with one type, under names of their own. */
#define DECLARE(name) void library_call_##name(void) __asm__(#name);
LIBRARY_CALLS(DECLARE)

#define ROW(name) {#name, library_call_##name},
static const struct host_function calls[] = {LIBRARY_CALLS(ROW){NULL, NULL}};

static LLVMErrorRef define(LLVMOrcExecutionSessionRef session, LLVMOrcJITDylibRef library,
                           const struct host_function *functions)
{
    LLVMOrcCSymbolMapPair symbols[MAX(COUNT_OF(calls), 64)];
    size_t count = 0;
    for (; functions[count].name; count++) {
        WEFT_ASSERT(count < COUNT_OF(symbols));
        symbols[count].Name = LLVMOrcExecutionSessionIntern(session, functions[count].name);
        symbols[count].Sym = (LLVMJITEvaluatedSymbol){
            (uintptr_t)functions[count].address,
            {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}};
    }
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(symbols, count);
    LLVMErrorRef error = LLVMOrcJITDylibDefine(library, unit);
    if (error)
        LLVMOrcDisposeMaterializationUnit(unit);
    return error;
}

LLVMErrorRef library_calls_define(LLVMOrcExecutionSessionRef session, LLVMOrcJITDylibRef library,
                                  const struct host_function *more)
{
    LLVMErrorRef error = define(session, library, calls);
    return error || !more ? error : define(session, library, more);
}
