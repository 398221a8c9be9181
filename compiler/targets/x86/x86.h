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

/* A target with gathers has this among its features. Without it, LLVM would expand AVX2's gathers on most
 * processors, with a branch for each lane. */
#define X86_FAST_GATHER "+fast-gather"

/* Whether gathers are slow by design on the processor that LLVM calls so. */
bool x86_has_slow_gathers(const char *processor);

/* Whether the microcode against Gather Data Sampling (Downfall) is in use, which makes gathers several times
 * as slow. Outside tests, the path is that of Linux's report on it. */
bool x86_gathers_are_mitigated(const char *status_path);

void x86_lower_elementwise(struct job *job);

/* The workarounds for LLVM's back end, which docs/backends.md lists. The second registers machine passes for
 * the whole process, and must be called once, before any code is emitted. */
void x86_hide_store_masks(struct job *job);
void x86_protect_masks(void);

#ifdef __cplusplus
}
#endif
