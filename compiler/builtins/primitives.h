/* The few operations that built-ins cannot write in OpenCL C. Everything else is written once, on top of
 * these.
 *
 * Besides them a built-in may use plain IR, and the LLVM intrinsics that are an instruction or a few on
 * every target: fma, sqrt, fabs, copysign, minnum, maxnum, floor, ceil, trunc, rint, roundeven, and the
 * integer ones. NVVM intrinsics and inline PTX are allowed under `if (__weft_on_gpu())`.
 *
 * On the CPU a built-in is vectorised with its caller, so it is scalar code. A short `if` becomes a select; a
 * long one is skipped when no lane takes it; a table look-up becomes a gather, which is slow. */
#pragma once

#include "compiler/builtins/atomic_operation.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define PURE __attribute__((const))
#define CONVERGENT __attribute__((convergent))

/* ---- Resolved by prepare_kernel ---- */

PURE bool __weft_on_gpu(void);
PURE bool __weft_has_fma(void);
PURE bool __weft_has_each(void);
PURE bool __weft_relaxed_math(void);
PURE uint __weft_sub_group_width(void);

/* A field of struct launch_header, at an offset that is constant after inlining. */
PURE uint __weft_header_u32(uint offset);
PURE ulong __weft_header_u64(uint offset);

/* A field of the struct image_descriptor of an image. Built-ins receive an image as a global pointer, which
 * only these two may look into, and a sampler as a constant pointer whose integer value is its CLK_* bits. */
PURE uint __weft_image_u32(const global void *image, uint offset);
PURE ulong __weft_image_u64(const global void *image, uint offset);

/* Local memory for work-group functions: 8 bytes for each sub-group that a group can have, and 8 more. */
PURE local ulong *__weft_group_scratch(void);

/* An atomic instruction, which returns what it found; the operation is a constant. The targets see the sync
 * scopes "block", "device" and the default, system. */
#define ATOMIC_PRIMITIVE(T)                                                                        \
    T __weft_atomic_##T(enum atomic_operation, volatile void *, T value, T expected, memory_order, \
                        memory_scope)
ATOMIC_PRIMITIVE(ushort);
ATOMIC_PRIMITIVE(uint);
ATOMIC_PRIMITIVE(ulong);
ATOMIC_PRIMITIVE(half);
ATOMIC_PRIMITIVE(float);
ATOMIC_PRIMITIVE(double);
void __weft_fence(memory_order, memory_scope);

/* ---- Resolved by the target ---- */

/* The dimension is a constant below 3. */
PURE ulong __weft_global_id(uint dimension);
PURE ulong __weft_group_id(uint dimension);
PURE ulong __weft_local_id(uint dimension);

/* Holds the whole group, and orders its local and global accesses. */
CONVERGENT void __weft_barrier(void);

/* Sub-group n is the work-items whose linear local id, divided by the width, is n. */
PURE uint __weft_sub_group_id(void);
PURE uint __weft_lane(void);

/* `members` has a bit for each lane that makes the same call. Shuffling from any other gives any value. */
CONVERGENT uint __weft_active_lanes(void);
CONVERGENT uint __weft_ballot(uint members, bool predicate);
CONVERGENT uint __weft_shuffle(uint members, uint value, uint lane);
CONVERGENT void __weft_sub_group_barrier(uint members);

/* Where a generic pointer points. Whatever is neither is global. */
PURE bool __weft_is_local(const void *pointer);
PURE bool __weft_is_private(const void *pointer);

/* Instructions of some CPUs, allowed under `if (__weft_has_each())`, that act on each lane by itself. All
 * their operands have the type of the result. Subnormal numbers count as if they were normal.
 * Any other CPU with fma has __weft_each_rsqrt_float, to 11 bits and with subnormal numbers as zero. */
#define DECLARE_EACH(T)                                                                          \
    PURE T __weft_each_scale_##T(T x, T n); /* x * 2^n, for a whole or infinite n */             \
    PURE T __weft_each_exponent_##T(T x);   /* as logb */                                        \
    PURE T __weft_each_mantissa_##T(T x);   /* in [1, 2); NaN for x < 0, 1 for 0 and infinity */ \
    PURE T __weft_each_rsqrt_##T(T x);      /* to 14 bits */
DECLARE_EACH(float)
DECLARE_EACH(double)

/* Ticks that never go back, as seen from anywhere on the device. */
ulong __weft_clock(void);
