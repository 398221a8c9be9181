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
static inline unsigned arch_fp_mode_enter_default(void);
static inline unsigned arch_fp_mode_enter_flushing(void);
static inline void arch_fp_mode_restore(unsigned saved);

enum { ARCH_NONTEMPORAL_SIZE = 64 };

/* Copies ARCH_NONTEMPORAL_SIZE bytes past the cache. `to` is aligned to that size; `from` need not be. */
static inline void arch_store_nontemporal(void *to, const void *from);

/* Orders the thread's non-temporal stores before its later stores. */
static inline void arch_store_fence(void);

/* The keys of the lines of /proc/cpuinfo that describe a processor. */
struct arch_cpuinfo_keys {
    const char *name, *vendor, *clock_mhz;
    const char *end; /* of a line that comes after all of those in a processor's entry */
};

static inline struct arch_cpuinfo_keys arch_cpuinfo_keys(void);

/* The PCI id of the vendor that /proc/cpuinfo names so. */
static inline uint32_t arch_vendor_id(const char *vendor);

#include WEFT_ARCH_HEADER
