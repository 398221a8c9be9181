/* How kernels lay out their printf calls for the host. This file is read both as C and as OpenCL C. */
#pragma once

#include "base/integers.h"

enum { PRINTF_ALIGNMENT = 8 }; /* of records and of arguments */

/* The start of a printf buffer, which records follow. A call reserves its space by adding to `used`, so
 * that may exceed `capacity`. The first call that does not fit writes a record of size 0. */
struct printf_header {
    uint64_t used, capacity;
};

/* One call. It is followed by the arguments, the format, and the text of each %s; every text ends with a
 * NUL. */
struct printf_record {
    uint32_t size, arguments_size;
};

enum printf_kind { PRINTF_INTEGER, PRINTF_FLOAT, PRINTF_POINTER, PRINTF_CONSTANT_POINTER };

/* One argument of a call, followed by its elements. */
struct printf_argument {
    uint8_t kind, element_size, element_count, unused;
    uint32_t size; /* of this and the elements, padded */
};

/* Whether a character ends a conversion specification. */
static inline __attribute__((unused)) int printf_is_conversion(char c)
{
    char lower = (char)(c | 0x20);
    return c == 'd' || c == 'i' || c == 'o' || c == 'u' || c == 'c' || c == 's' || c == 'p' || c == '%' ||
           lower == 'x' || lower == 'a' || (lower >= 'e' && lower <= 'g');
}
