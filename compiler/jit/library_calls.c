/* The table of what LLVM's back end calls where the processor has no instruction. */
#include "compiler/jit/library_calls.h"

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
    X(__extendhfsf2) X(__extendhfdf2) X(__truncsfhf2) X(__truncdfhf2) X(__powisf2) X(__powidf2) \
    X(__divti3) X(__udivti3) X(__modti3) X(__umodti3)
/* clang-format on */

/* Only their addresses matter, so all are declared alike, under other names. */
#define DECLARE(name) void library_call_##name(void) __asm__(#name);
LIBRARY_CALLS(DECLARE)

#define ROW(name) {#name, library_call_##name},
static const struct {
    const char *name;
    void (*function)(void);
} calls[] = {LIBRARY_CALLS(ROW)};

LLVMErrorRef library_calls_define(LLVMOrcExecutionSessionRef session, LLVMOrcJITDylibRef library)
{
    LLVMOrcCSymbolMapPair symbols[COUNT_OF(calls)];
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        symbols[i].Name = LLVMOrcExecutionSessionIntern(session, calls[i].name);
        symbols[i].Sym = (LLVMJITEvaluatedSymbol){
            (uintptr_t)calls[i].function,
            {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}};
    }
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(symbols, COUNT_OF(calls));
    LLVMErrorRef error = LLVMOrcJITDylibDefine(library, unit);
    if (error)
        LLVMOrcDisposeMaterializationUnit(unit);
    return error;
}
