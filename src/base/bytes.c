/* A growing buffer of bytes or text. */
#include "base/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for `more` bytes and the NUL behind them. */
static bool reserve(struct bytes *bytes, size_t more)
{
    if (bytes->failed || more < bytes->capacity - bytes->size)
        return !bytes->failed;

    size_t capacity = MAX(bytes->size + more + 1, MAX(2 * bytes->capacity, 64));
    char *data = more < SIZE_MAX / 4 ? realloc(bytes->data, capacity) : NULL;
    if (!data) {
        bytes->failed = true;
        return false;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
    if (!reserve(bytes, size))
        return;
    if (size)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    bytes->data[bytes->size] = 0;
}

void bytes_print_list(struct bytes *bytes, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);

    if (length >= 0 && reserve(bytes, length))
        bytes->size += vsnprintf(bytes->data + bytes->size, (size_t)length + 1, format, arguments);
}

void bytes_print(struct bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bytes_print_list(bytes, format, arguments);
    va_end(arguments);
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}
