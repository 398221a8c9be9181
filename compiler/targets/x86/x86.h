/* What the files of the x86-64 target share. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include <stdbool.h>

struct compiler_target;
struct job;

/* As in struct target_class. */
bool x86_describe_processor(struct compiler_target *target);
void x86_describe_host(struct compiler_target *target);

/* The vector widths stand for the levels of the instruction set, which WEFT_CPU_ISA can lower. */
enum { X86_SSE_BITS = 128, X86_AVX2_BITS = 256, X86_AVX512_BITS = 512 };

void x86_lower_elementwise(struct job *job);

/* The workarounds for LLVM's back end, which docs/backends.md lists. The second registers machine passes for
 * the whole process, and must be called once, before any code is emitted. */
void x86_hide_store_masks(struct job *job);
void x86_protect_masks(void);

#ifdef __cplusplus
}
#endif
