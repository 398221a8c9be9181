/* Atomic functions: those of OpenCL C 1.x, those of C11, and cl_ext_float_atomics. */
#include "compiler/builtins/groups/launch.h"

#define MIN_OF(T) ((T)-1 < 0 ? ATOMIC_MIN : ATOMIC_UNSIGNED_MIN)
#define MAX_OF(T) ((T)-1 < 0 ? ATOMIC_MAX : ATOMIC_UNSIGNED_MAX)

/* Applies an atomic operation to the bits of a T, as an unsigned integer. */
#define ON_BITS(T, operation, object, value, expected, order, scope)                             \
    AS(T, PASTE(__weft_atomic_, UNSIGNED(T, ))(operation, object, AS(UNSIGNED(T, ), (T)(value)), \
                                               AS(UNSIGNED(T, ), (T)(expected)), order, scope))

/* ---- OpenCL C 1.x ---- */

/* The atomics of OpenCL C 1.x promise no memory order, but programs build locks from their exchanges. So
 * exchanges get acquire-release order where that costs nothing. */
HELPER memory_order legacy_order(enum atomic_operation operation)
{
    bool is_exchange = operation == ATOMIC_EXCHANGE || operation == ATOMIC_COMPARE_EXCHANGE;
    return is_exchange && __weft_has_cheap_acq_rel() ? memory_order_acq_rel : memory_order_relaxed;
}

#define LEGACY(space, T, name, operation, value, expected, ...)                        \
    OVERLOAD T name(volatile space T *object, ##__VA_ARGS__)                           \
    {                                                                                  \
        return ON_BITS(T, operation, object, value, expected, legacy_order(operation), \
                       memory_scope_device);                                           \
    }

#define LEGACY_FUNCTIONS(space, T, prefix)                              \
    LEGACY(space, T, prefix##_add, ATOMIC_ADD, value, 0, T value)       \
    LEGACY(space, T, prefix##_sub, ATOMIC_SUBTRACT, value, 0, T value)  \
    LEGACY(space, T, prefix##_inc, ATOMIC_ADD, 1, 0)                    \
    LEGACY(space, T, prefix##_dec, ATOMIC_SUBTRACT, 1, 0)               \
    LEGACY(space, T, prefix##_min, MIN_OF(T), value, 0, T value)        \
    LEGACY(space, T, prefix##_max, MAX_OF(T), value, 0, T value)        \
    LEGACY(space, T, prefix##_and, ATOMIC_AND, value, 0, T value)       \
    LEGACY(space, T, prefix##_or, ATOMIC_OR, value, 0, T value)         \
    LEGACY(space, T, prefix##_xor, ATOMIC_XOR, value, 0, T value)       \
    LEGACY(space, T, prefix##_xchg, ATOMIC_EXCHANGE, value, 0, T value) \
    LEGACY(space, T, prefix##_cmpxchg, ATOMIC_COMPARE_EXCHANGE, value, expected, T expected, T value)

#define LEGACY_IN(space)                  \
    LEGACY_FUNCTIONS(space, int, atomic)  \
    LEGACY_FUNCTIONS(space, uint, atomic) \
    LEGACY_FUNCTIONS(space, int, atom)    \
    LEGACY_FUNCTIONS(space, uint, atom)   \
    LEGACY_FUNCTIONS(space, long, atom)   \
    LEGACY_FUNCTIONS(space, ulong, atom)  \
    LEGACY(space, float, atomic_xchg, ATOMIC_EXCHANGE, value, 0, float value)

FOR_EACH_WRITABLE_SPACE(LEGACY_IN)

/* ---- C11 ---- */

#define UNWRAP(...) __VA_ARGS__

/* The three forms of a function: with a scope, with an order alone, and with neither. */
#define FORMS(R, name, parameters, arguments, result)                                        \
    OVERLOAD R name##_explicit(UNWRAP parameters, memory_order order, memory_scope scope)    \
    {                                                                                        \
        return (R)(result);                                                                  \
    }                                                                                        \
    OVERLOAD R name##_explicit(UNWRAP parameters, memory_order order)                        \
    {                                                                                        \
        return name##_explicit(UNWRAP arguments, order, memory_scope_device);                \
    }                                                                                        \
    OVERLOAD R name(UNWRAP parameters)                                                       \
    {                                                                                        \
        return name##_explicit(UNWRAP arguments, memory_order_seq_cst, memory_scope_device); \
    }

#define UPDATE(space, R, name, T, Operand, result) \
    FORMS(R, name, (volatile space atomic_##T * object, Operand value), (object, value), result)
#define UPDATE_BITS(space, R, name, T, Operand, operation) \
    UPDATE(space, R, name, T, Operand, ON_BITS(T, operation, object, value, 0, order, scope))
#define UPDATE_FLOAT(space, name, T, operation, operand) \
    UPDATE(space, T, name, T, T, __weft_atomic_##T(operation, object, operand, 0, order, scope))

#define ACCESSES(space, T)                                                \
    FORMS(T, atomic_load, (volatile space atomic_##T * object), (object), \
          ON_BITS(T, ATOMIC_LOAD, object, 0, 0, order, scope))            \
    UPDATE_BITS(space, void, atomic_store, T, T, ATOMIC_STORE)            \
    UPDATE_BITS(space, T, atomic_exchange, T, T, ATOMIC_EXCHANGE)

/* Returns an order that is as strong as both, because the primitive takes one order and derives the order
 * of a failure from it. */
HELPER memory_order covering_order(memory_order success, memory_order failure)
{
    if (success == memory_order_release && failure == memory_order_acquire)
        return memory_order_acq_rel;
    return success > failure ? success : failure;
}

#define COMPARE_EXCHANGE(name, T)                                                                      \
    OVERLOAD bool name##_explicit(volatile atomic_##T *object, T *expected, T desired,                 \
                                  memory_order success, memory_order failure, memory_scope scope)      \
    {                                                                                                  \
        T wanted = *expected;                                                                          \
        T found = ON_BITS(T, ATOMIC_COMPARE_EXCHANGE, object, desired, wanted,                         \
                          covering_order(success, failure), scope);                                    \
        if (AS(UNSIGNED(T, ), found) == AS(UNSIGNED(T, ), wanted))                                     \
            return true;                                                                               \
        *expected = found;                                                                             \
        return false;                                                                                  \
    }                                                                                                  \
    OVERLOAD bool name##_explicit(volatile atomic_##T *object, T *expected, T desired,                 \
                                  memory_order success, memory_order failure)                          \
    {                                                                                                  \
        return name##_explicit(object, expected, desired, success, failure, memory_scope_device);      \
    }                                                                                                  \
    OVERLOAD bool name(volatile atomic_##T *object, T *expected, T desired)                            \
    {                                                                                                  \
        return name##_explicit(object, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
    }

/* Every device has the generic address space, so Clang declares no other form of these. */
#define COMMON(T)                                                   \
    OVERLOAD void atomic_init(volatile atomic_##T *object, T value) \
    {                                                               \
        *(volatile T *)object = value;                              \
    }                                                               \
    ACCESSES(generic, T)                                            \
    COMPARE_EXCHANGE(atomic_compare_exchange_strong, T)             \
    COMPARE_EXCHANGE(atomic_compare_exchange_weak, T)

#define INTEGER(T)                                                   \
    COMMON(T)                                                        \
    UPDATE_BITS(generic, T, atomic_fetch_add, T, T, ATOMIC_ADD)      \
    UPDATE_BITS(generic, T, atomic_fetch_sub, T, T, ATOMIC_SUBTRACT) \
    UPDATE_BITS(generic, T, atomic_fetch_and, T, T, ATOMIC_AND)      \
    UPDATE_BITS(generic, T, atomic_fetch_or, T, T, ATOMIC_OR)        \
    UPDATE_BITS(generic, T, atomic_fetch_xor, T, T, ATOMIC_XOR)      \
    UPDATE_BITS(generic, T, atomic_fetch_min, T, T, MIN_OF(T))       \
    UPDATE_BITS(generic, T, atomic_fetch_max, T, T, MAX_OF(T))

INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)
COMMON(float)
COMMON(double)

/* These overloads add a ptrdiff_t to an atomic_uintptr_t, or subtract one. */
UPDATE_BITS(generic, ulong, atomic_fetch_add, ulong, long, ATOMIC_ADD)
UPDATE_BITS(generic, ulong, atomic_fetch_sub, ulong, long, ATOMIC_SUBTRACT)

FORMS(bool, atomic_flag_test_and_set, (volatile atomic_flag * object), (object),
      ON_BITS(int, ATOMIC_EXCHANGE, object, 1, 0, order, scope))
FORMS(void, atomic_flag_clear, (volatile atomic_flag * object), (object),
      ON_BITS(int, ATOMIC_STORE, object, 0, 0, order, scope))

/* ---- cl_ext_float_atomics ---- */

/* An atomic addition that flushes subnormal numbers can give a wrong sum only if the addend is tiny. Such
 * an addend takes a compare-and-exchange loop instead. */
HELPER float add_float(volatile void *object, float value, memory_order order, memory_scope scope)
{
    if (!__weft_atomic_add_may_flush() || !(__builtin_fabsf(value) < 0x1p-100f))
        return __weft_atomic_float(ATOMIC_FLOAT_ADD, object, value, 0, order, scope);
    uint found = __weft_atomic_uint(ATOMIC_LOAD, object, 0, 0, memory_order_relaxed, scope);
    for (;;) {
        uint expected = found, sum = as_uint(as_float(found) + value);
        if (sum == expected && order == memory_order_relaxed)
            return as_float(found);
        found = __weft_atomic_uint(ATOMIC_COMPARE_EXCHANGE, object, sum, expected, order, scope);
        if (found == expected)
            return as_float(found);
    }
}
#define add_half(object, value, ...) __weft_atomic_half(ATOMIC_FLOAT_ADD, object, value, 0, __VA_ARGS__)
#define add_double(object, value, ...) __weft_atomic_double(ATOMIC_FLOAT_ADD, object, value, 0, __VA_ARGS__)

#define FLOAT_ARITHMETIC(T, space)                                                  \
    UPDATE(space, T, atomic_fetch_add, T, T, add_##T(object, value, order, scope))  \
    UPDATE(space, T, atomic_fetch_sub, T, T, add_##T(object, -value, order, scope)) \
    UPDATE_FLOAT(space, atomic_fetch_min, T, ATOMIC_FLOAT_MIN, value)               \
    UPDATE_FLOAT(space, atomic_fetch_max, T, ATOMIC_FLOAT_MAX, value)
#define FLOATS_IN(space) ACCESSES(space, half) FOR_EACH_FLOAT(FLOAT_ARITHMETIC, space)

FOR_EACH_WRITABLE_SPACE(FLOATS_IN)

/* Clang declares the value of these stores as an atomic_half, which shows only in their names. */
#define MISDECLARED_STORE(space, function, name, scope, order, ...)                 \
    void function(volatile space atomic_half *, half, ##__VA_ARGS__) __asm__(name); \
    void function(volatile space atomic_half *object, half value, ##__VA_ARGS__)    \
    {                                                                               \
        atomic_store_explicit(object, value, order, scope);                         \
    }
#define MISDECLARED_STORES(space, code)                                                                     \
    MISDECLARED_STORE(space, store_##space, "_Z12atomic_storeP" code "VU7_AtomicDhS_", memory_scope_device, \
                      memory_order_seq_cst)                                                                 \
    MISDECLARED_STORE(space, store_ordered_##space,                                                         \
                      "_Z21atomic_store_explicitP" code "VU7_AtomicDhS_12memory_order",                     \
                      memory_scope_device, order, memory_order order)                                       \
    MISDECLARED_STORE(space, store_scoped_##space,                                                          \
                      "_Z21atomic_store_explicitP" code "VU7_AtomicDhS_12memory_order12memory_scope",       \
                      scope, order, memory_order order, memory_scope scope)

MISDECLARED_STORES(generic, "")
MISDECLARED_STORES(global, "U3AS1")
MISDECLARED_STORES(local, "U3AS3")
