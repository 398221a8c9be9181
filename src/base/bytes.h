/* A growing buffer of bytes or text. Once memory runs out, `failed` stays set and appending does nothing, so
 * callers check once, at the end. */
#pragma once

#include "base/common.h"

#include <stdarg.h>

/* A buffer starts zeroed. Once anything has been appended, data[size] is a NUL. */
struct bytes {
    char *data;
    size_t size, capacity;
    bool failed;
};

void bytes_append(struct bytes *bytes, const void *data, size_t size);
void bytes_print(struct bytes *bytes, const char *format, ...) PRINTF_LIKE(2);
void bytes_print_list(struct bytes *bytes, const char *format, va_list arguments);
void bytes_free(struct bytes *bytes);

/* Returns the contents as a C string, which is never NULL. */
static inline const char *bytes_text(const struct bytes *bytes)
{
    return bytes->data ? bytes->data : "";
}
