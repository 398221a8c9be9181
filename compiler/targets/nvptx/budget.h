/* Keeps the time of LLVM's code generator in proportion to the size of the code. */
#pragma once

#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* If a function of the module has more than `most_instructions`, the code generator will skip the passes
 * whose time grows with the square of that. NVIDIA's assembler does their work again anyway. */
void nvptx_skip_costly_passes(LLVMModuleRef module, size_t most_instructions);

#ifdef __cplusplus
}
#endif
