/* What the files of the AArch64 target share. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include <stdbool.h>
#include <stdint.h>

struct compiler_target;
struct job;

/* As in struct target_class. */
bool aarch64_describe_processor(struct compiler_target *target);
void aarch64_describe_host(struct compiler_target *target);

/* What Linux reports of a machine. */
struct aarch64_host {
    uint64_t capabilities, more_capabilities; /* AT_HWCAP and AT_HWCAP2 */
    uint32_t sve_bits;                        /* the length of the thread's SVE registers */
};

/* Fills in all but `processor`, within the limit that a value of WEFT_CPU_ISA sets. */
void aarch64_describe_machine(struct compiler_target *target, struct aarch64_host host, const char *limit);

enum { AARCH64_NEON_BITS = 128 };

/* The optional features that the code depends on, as LLVM names them. */
#define AARCH64_DOT_PRODUCTS "+dotprod"
#define AARCH64_HALVES "+fullfp16"
#define AARCH64_SVE "+sve"

bool aarch64_has(const struct compiler_target *target, const char *feature);

/* The passes that run on the finished IR, in order. The file that defines each one describes it. */
void aarch64_relax_fences(struct job *job);
void aarch64_saturate_conversions(struct job *job);
void aarch64_lower_intrinsics(struct job *job);
void aarch64_lower_masked_accesses(struct job *job);
void aarch64_widen_masks(struct job *job);
void aarch64_lower_shuffles(struct job *job);

/* Registers a machine pass for the whole process. It must be called once, before any code is emitted. */
void aarch64_report_sve_frames(void);

#ifdef __cplusplus
}
#endif
