/* The operations of the atomic primitives. This file is compiled both as C and as OpenCL C. */
#pragma once

enum atomic_operation {
    ATOMIC_LOAD,
    ATOMIC_STORE,
    ATOMIC_COMPARE_EXCHANGE,
    ATOMIC_EXCHANGE,
    ATOMIC_ADD,
    ATOMIC_SUBTRACT,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_UNSIGNED_MIN,
    ATOMIC_UNSIGNED_MAX,
    ATOMIC_FLOAT_ADD,
    ATOMIC_FLOAT_MIN,
    ATOMIC_FLOAT_MAX,
};
