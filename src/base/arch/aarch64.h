/* The functions of base/arch.h for AArch64. */
#pragma once

#include <arm_neon.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* Every processor converts halves itself. */
#define ARCH_LIBRARY_CALLS(X)

static inline const char *arch_missing_feature(void)
{
    return NULL;
}

/* The instruction `yield` takes no time on most cores, so a loop around it would poll as fast as it can. */
static inline void arch_spin_pause(void)
{
    __asm__ volatile("isb");
}

enum { FPCR_FLUSH_TO_ZERO = 1 << 24 };

/* A mode is the control register FPCR in the lower half, and the flags of FPSR in the upper. */
static inline uint64_t aarch64_fp_mode(void)
{
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
    return control | status << 32;
}

/* A write to either register drains the pipeline, so only a register that changes is written. */
static inline void aarch64_change_fp_mode(uint64_t from, uint64_t to)
{
    if ((uint32_t)from != (uint32_t)to)
        __asm__ volatile("msr fpcr, %0" : : "r"(to & UINT32_MAX) : "memory");
    if (from >> 32 != to >> 32)
        __asm__ volatile("msr fpsr, %0" : : "r"(to >> 32) : "memory");
}

static inline uint64_t aarch64_enter_fp_mode(uint32_t control)
{
    uint64_t saved = aarch64_fp_mode();
    aarch64_change_fp_mode(saved, saved >> 32 << 32 | control);
    return saved;
}

static inline uint64_t arch_fp_mode_enter_default(void)
{
    return aarch64_enter_fp_mode(0);
}

static inline uint64_t arch_fp_mode_enter_flushing(void)
{
    return aarch64_enter_fp_mode(FPCR_FLUSH_TO_ZERO);
}

static inline void arch_fp_mode_restore(uint64_t saved)
{
    aarch64_change_fp_mode(aarch64_fp_mode(), saved);
}

/* The caches are maintained when the code is written, but that does not reach the instructions which another
 * core has already fetched from the same addresses. */
static inline void arch_prepare_for_new_code(void)
{
    __asm__ volatile("isb" : : : "memory");
}

static inline uint32_t arch_set_vector_length(uint32_t bytes)
{
    uint64_t before;
    __asm__ volatile(".arch_extension sve\n\trdvl %0, #1" : "=r"(before));
    if (before != bytes)
        prctl(PR_SVE_SET_VL, (unsigned long)bytes);
    return before;
}

static inline void arch_store_nontemporal(void *to, const void *from)
{
    const uint8_t *source = from;
    uint8x16_t a = vld1q_u8(source), b = vld1q_u8(source + 16);
    uint8x16_t c = vld1q_u8(source + 32), d = vld1q_u8(source + 48);
    __asm__ volatile("stnp %q1, %q2, [%0]\n\tstnp %q3, %q4, [%0, #32]"
                     :
                     : "r"(to), "w"(a), "w"(b), "w"(c), "w"(d)
                     : "memory");
}

/* A release orders non-temporal stores as it does any others. */
static inline void arch_store_fence(void)
{
}

/* Linux gives a code for the vendor, and neither a name nor a clock rate. */
static inline struct arch_cpuinfo_keys arch_cpuinfo_keys(void)
{
    return (struct arch_cpuinfo_keys){NULL, "CPU implementer", NULL, "CPU architecture"};
}

static inline struct arch_vendor arch_vendor(const char *text)
{
    static const struct {
        unsigned long code;
        struct arch_vendor vendor;
    } vendors[] = {
        {0x42, {"Broadcom", 0x14e4}},  {0x43, {"Cavium", 0x177d}}, {0x46, {"Fujitsu", 0x10cf}},
        {0x48, {"HiSilicon", 0x19e5}}, {0x4e, {"NVIDIA", 0x10de}}, {0x51, {"Qualcomm", 0x17cb}},
        {0x53, {"Samsung", 0x144d}},   {0x61, {"Apple", 0x106b}},  {0x6d, {"Microsoft", 0x1414}},
        {0xc0, {"Ampere", 0x1def}},
    };
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (vendors[i].code == strtoul(text, NULL, 0))
            return vendors[i].vendor;
    return (struct arch_vendor){"Arm", 0x13b5};
}
