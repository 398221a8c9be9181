/* The built-ins that generated kernels use, written plainly for the host. Clang compiles a kernel with this
 * file, unoptimised, and reference.c runs its work-items one at a time. Nothing here comes from Weft. */
#include "reference_calls.h"

#define OVERLOAD static inline __attribute__((overloadable))

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long size_t;

#define VECTOR_LOAD(T, N, space)                        \
    OVERLOAD T##N vload##N(size_t at, const space T *p) \
    {                                                   \
        T##N v;                                         \
        for (int i = 0; i < N; i++)                     \
            v[i] = p[at * N + i];                       \
        return v;                                       \
    }
#define VECTOR(T, N)                                                               \
    typedef T T##N __attribute__((ext_vector_type(N)));                            \
    VECTOR_LOAD(T, N, global) VECTOR_LOAD(T, N, local) VECTOR_LOAD(T, N, constant) \
    OVERLOAD void vstore##N(T##N v, size_t at, global T *p) { for (int i = 0; i < N; i++) p[at * N + i] = v[i]; }

VECTOR(uint, 2) VECTOR(uint, 3) VECTOR(uint, 4) VECTOR(uint, 8) VECTOR(uint, 16)
VECTOR(uchar, 4) VECTOR(uchar, 16) VECTOR(ushort, 8) VECTOR(ulong, 2) VECTOR(ulong, 4)
VECTOR(float, 2) VECTOR(float, 3) VECTOR(float, 4) VECTOR(float, 8) VECTOR(double, 2)

#define CONVERSION(T, From, N) \
    OVERLOAD T##N convert_##T##N(From##N v) { return __builtin_convertvector(v, T##N); }

CONVERSION(ulong, uint, 2) CONVERSION(float, uint, 2) CONVERSION(double, uint, 2)
CONVERSION(uint, ulong, 2) CONVERSION(float, ulong, 2) CONVERSION(double, ulong, 2)
CONVERSION(float, uint, 3)
CONVERSION(uchar, uint, 4) CONVERSION(ulong, uint, 4) CONVERSION(float, uint, 4)
CONVERSION(uint, uchar, 4) CONVERSION(ulong, uchar, 4) CONVERSION(float, uchar, 4)
CONVERSION(uint, ulong, 4) CONVERSION(uchar, ulong, 4) CONVERSION(float, ulong, 4)
CONVERSION(ushort, uint, 8) CONVERSION(float, uint, 8) CONVERSION(uint, ushort, 8) CONVERSION(float, ushort, 8)
CONVERSION(uchar, uint, 16) CONVERSION(uint, uchar, 16)

/* Work-items */

#define get_global_id(d) reference_id(GLOBAL_ID, d)
#define get_global_offset(d) reference_id(GLOBAL_OFFSET, d)
#define get_local_id(d) reference_id(LOCAL_ID, d)
#define get_local_size(d) reference_id(LOCAL_SIZE, d)
#define get_group_id(d) reference_id(GROUP_ID, d)
#define get_local_linear_id() reference_id(LOCAL_LINEAR_ID, 0)
#define get_sub_group_id() ((uint)reference_id(SUB_GROUP_ID, 0))
#define get_sub_group_local_id() ((uint)reference_id(LANE, 0))
#define get_sub_group_size() ((uint)reference_id(SUB_GROUP_SIZE, 0))

/* Arithmetic */

#define as_ulong(x) __builtin_astype(x, ulong)
#define as_uint(x) __builtin_astype(x, uint)
#define as_float(x) __builtin_astype(x, float)
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

#define INTEGER(T, U, low, high)                                                                  \
    OVERLOAD T min(T a, T b) { return a < b ? a : b; }                                            \
    OVERLOAD T max(T a, T b) { return a > b ? a : b; }                                            \
    OVERLOAD T clamp(T x, T a, T b) { return CLAMP(x, a, b); }                                    \
    OVERLOAD T add_sat(T a, T b) { return CLAMP((__int128)a + b, low, high); }                    \
    OVERLOAD T sub_sat(T a, T b) { return CLAMP((__int128)a - b, low, high); }                    \
    OVERLOAD T hadd(T a, T b) { return ((__int128)a + b) >> 1; }                                  \
    OVERLOAD T mul_hi(T a, T b) { return (unsigned __int128)a * b >> 8 * sizeof(T); }             \
    OVERLOAD T popcount(T a) { return __builtin_popcountl((U)a); }                                \
    OVERLOAD T clz(T a) { return a ? __builtin_clzl((U)a) - 64 + 8 * sizeof(T) : 8 * sizeof(T); } \
    OVERLOAD T rotate(T a, T b)                                                                   \
    {                                                                                             \
        int n = (U)b % (8 * sizeof(T));                                                           \
        return n ? (U)a << n | (U)a >> (8 * sizeof(T) - n) : a;                                   \
    }                                                                                             \
    OVERLOAD T convert_##T##_sat(double x) { return x != x ? 0 : x <= low ? low : x >= high ? high : (T)x; }

INTEGER(char, uchar, -128, 127)
INTEGER(uchar, uchar, 0, 255)
INTEGER(short, ushort, -32768, 32767)
INTEGER(ushort, ushort, 0, 65535)
INTEGER(int, uint, -2147483648l, 2147483647)
INTEGER(uint, uint, 0, 4294967295u)
INTEGER(long, ulong, (-__LONG_MAX__ - 1), __LONG_MAX__)
INTEGER(ulong, ulong, 0, ~0ul)

#define REAL(T, suffix)                                                      \
    OVERLOAD T fma(T a, T b, T c) { return __builtin_fma##suffix(a, b, c); } \
    OVERLOAD T fmin(T a, T b) { return a != a || b < a ? b : a; }            \
    OVERLOAD T fabs(T a) { return a < 0 ? -a : a; }                          \
    OVERLOAD T floor(T a) { return __builtin_floor##suffix(a); }

REAL(float, f)
REAL(double, )

/* Atomics are plain accesses, because only one work-item runs at a time. */

#define ATOMIC(name, space, new)                       \
    OVERLOAD uint atomic_##name(space uint *p, uint x) \
    {                                                  \
        uint old = *p;                                 \
        *p = new;                                      \
        return old;                                    \
    }

ATOMIC(add, local, old + x)
ATOMIC(add, global, old + x)
ATOMIC(sub, global, old - x)
ATOMIC(min, global, min(old, x))
ATOMIC(max, global, max(old, x))
ATOMIC(and, global, old & x)
ATOMIC(or, global, old | x)
ATOMIC(xor, global, old ^ x)
ATOMIC(xchg, global, x)
#define atomic_inc(p) atomic_add(p, 1u)
#define atomic_cmpxchg(p, expected, x) atomic_xchg(p, *(p) == (expected) ? (x) : *(p))

/* Groups */

/* A kernel marks its loops and calls with these, so that reference.c can tell which lanes are active. */
enum { depth = 0 };
#define PLACED(call) (reference_place(depth, __COUNTER__), call)
#define FUNCTION const int depth = reference_depth();
#define LOOP                             \
    reference_place(depth, __COUNTER__); \
    const int loop_depth = depth, depth = loop_depth + 1;
#define ROUND reference_next_round(loop_depth);

#define barrier(flags) reference_collective(SCOPE_WORK_GROUP, 0)
#define sub_group_barrier(flags) reference_collective(SCOPE_SUB_GROUP, 0)

/* Defines a collective function that combines the values of the participants numbered below `end`. */
#define FOLD(name, T, who, end, start, step) \
    OVERLOAD T name(T value)                 \
    {                                        \
        T all = start;                       \
        reference_collective(who, value);    \
        for (ulong i = 0; i < (end); i++)    \
            if (reference_took_part(i)) {    \
                T x = reference_value(i);    \
                all = step;                  \
            }                                \
        return all;                          \
    }
#define FOLDS(prefix, T, who, end)                     \
    FOLD(prefix##_add, T, who, end, 0, all + x)        \
    FOLD(prefix##_min, T, who, end, ~0ul, min(all, x)) \
    FOLD(prefix##_max, T, who, end, 0, max(all, x))
#define SUB_GROUP_FUNCTIONS(T)                                                                               \
    FOLDS(sub_group_reduce, T, SCOPE_SUB_GROUP, get_sub_group_size())                                        \
    FOLDS(sub_group_non_uniform_reduce, T, SCOPE_ACTIVE_LANES, get_sub_group_size())                         \
    FOLDS(sub_group_scan_inclusive, T, SCOPE_SUB_GROUP, get_sub_group_local_id() + 1)                        \
    FOLDS(sub_group_scan_exclusive, T, SCOPE_SUB_GROUP, get_sub_group_local_id())                            \
    OVERLOAD T sub_group_shuffle(T x, uint lane) { return reference_collective(SCOPE_SUB_GROUP, x), reference_value(lane); } \
    OVERLOAD T sub_group_broadcast(T x, uint lane) { return sub_group_shuffle(x, lane); }                    \
    OVERLOAD T sub_group_broadcast_first(T x)                                                                \
    {                                                                                                        \
        ulong first = 0;                                                                                     \
        for (reference_collective(SCOPE_ACTIVE_LANES, x); !reference_took_part(first);)                      \
            first++;                                                                                         \
        return reference_value(first);                                                                       \
    }

SUB_GROUP_FUNCTIONS(uchar)
SUB_GROUP_FUNCTIONS(ushort)
SUB_GROUP_FUNCTIONS(uint)
SUB_GROUP_FUNCTIONS(ulong)
FOLDS(work_group_reduce, uint, SCOPE_WORK_GROUP, get_local_size(0) * get_local_size(1) * get_local_size(2))
FOLDS(work_group_scan_inclusive, uint, SCOPE_WORK_GROUP, get_local_linear_id() + 1)
FOLDS(work_group_scan_exclusive, uint, SCOPE_WORK_GROUP, get_local_linear_id())

#define sub_group_any(x) sub_group_reduce_max((uint)!!(x))
#define sub_group_all(x) sub_group_reduce_min((uint)!!(x))
#define sub_group_elect() (sub_group_broadcast_first(get_sub_group_local_id()) == get_sub_group_local_id())
#define sub_group_ballot(x) \
    ((uint4)sub_group_non_uniform_reduce_add((uint)((x) && get_sub_group_local_id() < 32) << get_sub_group_local_id()))
