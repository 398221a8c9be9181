/* The primitives: the few operations that built-ins cannot write in OpenCL C. Every built-in is written once,
 * in terms of these.
 *
 * A built-in may also use plain IR, and the LLVM intrinsics that take one or a few instructions on every
 * target: fma, sqrt, fabs, copysign, minnum, maxnum, floor, ceil, trunc, rint, roundeven, and the integer
 * ones. A target's own intrinsics and inline assembly belong in that target's library.
 *
 * A built-in is scalar code, which the vectoriser widens together with its caller. There a short `if` becomes
 * a select, a long one is skipped when no lane takes it, and a table look-up becomes a slow gather. */
#pragma once

#include "compiler/builtins/atomic_operation.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define PURE __attribute__((const))
#define CONVERGENT __attribute__((convergent))

/* A set of lanes of a sub-group, in which bit n stands for lane n. Its width limits the size of sub-groups.
 */
typedef ulong lane_mask;

/* ---- Constants that pass_resolve_traits supplies ---- */

/* Each of these is the field of the same name in struct target_traits; see compiler/target.h. */
PURE bool __weft_has_hardware_transcendentals(void);
PURE bool __weft_has_native_approximations(void);
PURE bool __weft_has_dot4x8(void);
PURE bool __weft_has_exponent_instructions(void);
PURE uint __weft_rsqrt_estimate_bits(void);
PURE bool __weft_has_native_half(void);
PURE bool __weft_has_cheap_fmin(void);
PURE bool __weft_has_cheap_acq_rel(void);
PURE bool __weft_has_32_bit_registers(void);
PURE bool __weft_has_matrix_products(void);
PURE bool __weft_has_bfloat16_matrix_products(void);
PURE bool __weft_has_textures(void);
PURE bool __weft_vectorizes_work_items(void);

/* These follow has_matrix_products and has_async_copies, but are false under WEFT_CHECK, which has to see
 * every access as a load or a store. */
PURE bool __weft_has_tile_loads(void);
PURE bool __weft_has_async_copies(void);

/* This is the opposite of the trait has_exact_atomic_float_add. */
PURE bool __weft_atomic_add_may_flush(void);

/* This comes from struct compiler_target. */
PURE bool __weft_has_fma(void);

/* The size of the kernel's full sub-groups, which is a power of two. */
PURE uint __weft_sub_group_width(void);

/* Whether the program's build options allow the accuracy of -cl-fast-relaxed-math. */
PURE bool __weft_relaxed_math(void);

/* ---- Primitives that the shared passes lower ---- */

/* These read a field of struct launch_header. The offset must be constant after inlining. */
PURE uint __weft_header_u32(uint offset);
PURE ulong __weft_header_u64(uint offset);

/* These read a field of an image's struct image_descriptor. Built-ins receive an image as a global pointer
 * that they must not dereference, and a sampler as a constant pointer whose integer value is its CLK_* bits.
 */
PURE uint __weft_image_u32(const global void *image, uint offset);
PURE ulong __weft_image_u64(const global void *image, uint offset);

/* Local memory for work-group functions: 8 bytes for each sub-group that a group can have, and 8 more. */
PURE local ulong *__weft_group_scratch(void);

/* An atomic instruction, which returns the value that it found. The operation must be a constant. */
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

/* ---- Primitives that every target lowers ---- */

/* The ids of the work-item. The dimension must be a constant below 3. */
PURE ulong __weft_global_id(uint dimension);
PURE ulong __weft_group_id(uint dimension);
PURE ulong __weft_local_id(uint dimension);

/* Waits for all work-items of the group, and orders their accesses to local and global memory. */
CONVERGENT void __weft_barrier(void);

/* Sub-group n is the work-items whose linear local id, divided by the width, is n. The remainder is the lane.
 */
PURE uint __weft_sub_group_id(void);
PURE uint __weft_lane(void);

/* `members` are the lanes that make the same call. A shuffle from any other lane gives an unspecified value.
 */
CONVERGENT lane_mask __weft_active_lanes(void);
CONVERGENT lane_mask __weft_ballot(lane_mask members, bool predicate);
CONVERGENT uint __weft_shuffle(lane_mask members, uint value, uint lane);
CONVERGENT void __weft_sub_group_barrier(lane_mask members);

/* These tell where a generic pointer points. A pointer that is neither local nor private is global. */
PURE bool __weft_is_local(const void *pointer);
PURE bool __weft_is_private(const void *pointer);

/* A count of ticks that never decreases, whichever part of the device reads it. */
ulong __weft_clock(void);

/* ---- Optional primitives that a target lowers ---- */

/* The vectoriser widens a call of an elementwise primitive into one call on vectors, so all operands have the
 * type of the result. The first three need has_exponent_instructions, and accept subnormal numbers. The last
 * is as accurate as rsqrt_estimate_bits says. Without has_exponent_instructions it exists only for floats,
 * and may take subnormal numbers as zero. */
#define DECLARE_ELEMENTWISE(T)                                                                          \
    PURE T __weft_elementwise_scale_##T(T x, T n); /* x * 2^n, for a whole or infinite n */             \
    PURE T __weft_elementwise_exponent_##T(T x);   /* logb(x) */                                        \
    PURE T __weft_elementwise_mantissa_##T(T x);   /* in [1, 2); NaN for x < 0, 1 for 0 and infinity */ \
    PURE T __weft_elementwise_rsqrt_##T(T x);      /* an estimate of 1 / sqrt(x) */
DECLARE_ELEMENTWISE(float)
DECLARE_ELEMENTWISE(double)

/* A whole sub-group of 32 computes a * b + c, for 8 columns of B and of the accumulator. The operands are
 * fragments, or halves of them, as matrices/fragments.h lays them out. The suffix for bytes says whether
 * those of `a` and of `b` are signed or unsigned. */
CONVERGENT float4 __weft_mma_half(uint4 a, uint2 b, float4 c);
CONVERGENT half4 __weft_mma_half_to_half(uint4 a, uint2 b, half4 c);
CONVERGENT float4 __weft_mma_bfloat16(uint4 a, uint2 b, float4 c);
CONVERGENT int4 __weft_mma_bytes_ss(uint4 a, uint2 b, int4 c);
CONVERGENT int4 __weft_mma_bytes_su(uint4 a, uint2 b, int4 c);
CONVERGENT int4 __weft_mma_bytes_us(uint4 a, uint2 b, int4 c);
CONVERGENT int4 __weft_mma_bytes_uu(uint4 a, uint2 b, int4 c);

/* A whole sub-group of 32 loads a fragment of four tiles. Lane n names the 16 bytes that are line n % 8 of
 * tile n / 8. The second form transposes each tile, as 8 by 8 components of 16 bits. */
CONVERGENT uint4 __weft_load_tiles(const local void *line);
CONVERGENT uint4 __weft_load_transposed_tiles(const local void *line);

/* Starts a copy, which is complete after the next __weft_barrier. */
void __weft_start_copy(local uint4 *to, const global uint4 *from);

/* ---- Optional primitives that a target's library defines ---- */

/* The approximations need has_hardware_transcendentals. The built-ins rely on the error bounds given here,
 * and on the results of IEEE 754 for zeros, infinities and NaN. This first group may take subnormal operands
 * and results as zero. With has_native_approximations alone, only those for floats are used, and exp2, log2,
 * sin, cos, rcp and sqrt may err as much as -cl-fast-relaxed-math allows. */
PURE float __weft_approx_exp2(float x);            /* 2 ulp */
PURE float __weft_approx_log2(float x);            /* 2^-22: absolute for x in (1/2, 2), else relative */
PURE float __weft_approx_sin(float x);             /* 2^-20 absolute, for |x| <= 2 pi */
PURE float __weft_approx_cos(float x);             /* 2^-20 absolute, for |x| <= 2 pi */
PURE float __weft_approx_rcp(float x);             /* 1 ulp */
PURE double __weft_approx_rcp_double(double x);    /* 2^-19 relative */
PURE float __weft_approx_rsqrt(float x);           /* 2 ulp */
PURE float __weft_approx_sqrt(float x);            /* 2^-23 relative */
PURE float __weft_approx_divide(float x, float y); /* 2 ulp, for |y| in [2^-126, 2^126] */

/* These approximations keep their bound for subnormal operands and results too. */
PURE float __weft_approx_exp2_full_range(float x);           /* 2 ulp */
PURE float __weft_approx_rsqrt_full_range(float x);          /* 2 ulp */
PURE double __weft_approx_rsqrt_full_range_double(double x); /* 2 ulp */

/* The exact sum of the four products of the bytes of `x` and `y`. The suffix says whether the bytes of each
 * are unsigned or signed. These need has_dot4x8. */
PURE uint __weft_dot4x8_uu(uint x, uint y);
PURE int __weft_dot4x8_ss(uint x, uint y);
PURE int __weft_dot4x8_us(uint x, uint y);
PURE int __weft_dot4x8_su(uint x, uint y);

/* Filters a 2D texture linearly at a point that is given in texels, clamping to its edges. Returns the
 * channels in the order of memory, with integers normalised. This needs has_textures. */
PURE float4 __weft_filter_texture(ulong texture, float x, float y);
