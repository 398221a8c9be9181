/* Lets a test run code of its own before each atomic read-modify-write. The build includes this file first in
 * every source of the test. */
#pragma once

#include <stdatomic.h>

/* The test defines this. */
void before_atomic_write(void);

#undef atomic_fetch_add
#undef atomic_fetch_sub
#undef atomic_fetch_or
#undef atomic_exchange
#undef atomic_compare_exchange_strong
#undef atomic_compare_exchange_weak

#define atomic_fetch_add(object, value) \
    (before_atomic_write(), atomic_fetch_add_explicit(object, value, memory_order_seq_cst))
#define atomic_fetch_sub(object, value) \
    (before_atomic_write(), atomic_fetch_sub_explicit(object, value, memory_order_seq_cst))
#define atomic_fetch_or(object, value) \
    (before_atomic_write(), atomic_fetch_or_explicit(object, value, memory_order_seq_cst))
#define atomic_exchange(object, value) \
    (before_atomic_write(), atomic_exchange_explicit(object, value, memory_order_seq_cst))
#define atomic_compare_exchange_strong(object, expected, value)      \
    (before_atomic_write(), atomic_compare_exchange_strong_explicit( \
                                object, expected, value, memory_order_seq_cst, memory_order_seq_cst))
#define atomic_compare_exchange_weak atomic_compare_exchange_strong
