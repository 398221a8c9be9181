/* What the host's own code needs from its instruction set. src/base/arch/PROCESSOR.h defines all of it, and
 * the build chooses that file by CMAKE_SYSTEM_PROCESSOR. */
#pragma once

#include "base/common.h"

/* The name of a feature that Weft's packages need and this processor lacks, or NULL. */
static inline const char *arch_missing_feature(void);

/* Tells the processor that the thread is polling. */
static inline void arch_spin_pause(void);

/* The thread's floating-point mode. Both functions that enter a mode round to nearest, mask all exceptions,
 * and return the mode to restore. In the flushing mode, denormal operands and results are zero. */
static inline uint64_t arch_fp_mode_enter_default(void);
static inline uint64_t arch_fp_mode_enter_flushing(void);
static inline void arch_fp_mode_restore(uint64_t saved);

/* A thread calls this before it runs code that another thread may have written. */
static inline void arch_prepare_for_new_code(void);

/* Sets the length of the thread's vector registers, where each thread has one of its own, and returns the
 * earlier length. Only code that was compiled for such a length needs this. */
static inline uint32_t arch_set_vector_length(uint32_t bytes);

enum { ARCH_NONTEMPORAL_SIZE = 64 };

/* Copies ARCH_NONTEMPORAL_SIZE bytes past the cache. `to` is aligned to that size; `from` need not be. */
static inline void arch_store_nontemporal(void *to, const void *from);

/* Orders the thread's non-temporal stores before its later stores. */
static inline void arch_store_fence(void);

/* The keys of the lines of /proc/cpuinfo that describe a processor. A key is NULL if there is none. */
struct arch_cpuinfo_keys {
    const char *name, *vendor, *clock_mhz;
    const char *end; /* of a line that comes after all of those in a processor's entry */
};

static inline struct arch_cpuinfo_keys arch_cpuinfo_keys(void);

struct arch_vendor {
    const char *name;
    uint32_t id; /* as in PCI */
};

/* The vendor for which /proc/cpuinfo has this text. */
static inline struct arch_vendor arch_vendor(const char *text);

/* The header also defines ARCH_LIBRARY_CALLS(X). It applies X to each function of the compiler's runtime that
 * generated code may call on this instruction set alone. */
#include WEFT_ARCH_HEADER
