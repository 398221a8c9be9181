/* The functions of base/arch.h for x86-64. */
#pragma once

#include <emmintrin.h>
#include <string.h>

#define ARCH_LIBRARY_CALLS(X) X(__extendhfsf2) X(__extendhfdf2) X(__truncsfhf2) X(__truncdfhf2)

/* conda-forge compiles LLVM for processors with SSE3. */
static inline const char *arch_missing_feature(void)
{
    return __builtin_cpu_supports("sse3") ? NULL : "SSE3";
}

static inline void arch_spin_pause(void)
{
    _mm_pause();
}

/* Bits of the MXCSR register. */
enum { MXCSR_DENORMALS_ARE_ZERO = 0x40, MXCSR_MASK_EXCEPTIONS = 0x1f80, MXCSR_FLUSH_TO_ZERO = 0x8000 };

static inline uint64_t arch_fp_mode_enter_default(void)
{
    unsigned saved = _mm_getcsr();
    _mm_setcsr(MXCSR_MASK_EXCEPTIONS);
    return saved;
}

static inline uint64_t arch_fp_mode_enter_flushing(void)
{
    unsigned saved = _mm_getcsr();
    _mm_setcsr(MXCSR_MASK_EXCEPTIONS | MXCSR_DENORMALS_ARE_ZERO | MXCSR_FLUSH_TO_ZERO);
    return saved;
}

static inline void arch_fp_mode_restore(uint64_t saved)
{
    _mm_setcsr(saved);
}

/* The processor keeps the instructions that it has fetched coherent with memory. */
static inline void arch_prepare_for_new_code(void)
{
}

/* The length of the registers is not a thread's to choose. */
static inline uint32_t arch_set_vector_length(uint32_t bytes)
{
    return bytes;
}

static inline void arch_store_nontemporal(void *to, const void *from)
{
    const __m128i *source = from;
    __m128i *line = to;
    __m128i a = _mm_loadu_si128(source), b = _mm_loadu_si128(source + 1);
    __m128i c = _mm_loadu_si128(source + 2), d = _mm_loadu_si128(source + 3);
    _mm_stream_si128(line, a);
    _mm_stream_si128(line + 1, b);
    _mm_stream_si128(line + 2, c);
    _mm_stream_si128(line + 3, d);
}

static inline void arch_store_fence(void)
{
    _mm_sfence();
}

static inline struct arch_cpuinfo_keys arch_cpuinfo_keys(void)
{
    return (struct arch_cpuinfo_keys){"model name", "vendor_id", "cpu MHz", "flags"};
}

static inline struct arch_vendor arch_vendor(const char *text)
{
    enum { AMD = 0x1022, INTEL = 0x8086 };
    return (struct arch_vendor){text, strcmp(text, "AuthenticAMD") ? INTEL : AMD};
}
