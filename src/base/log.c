/* Messages on standard error. */
#include "base/log.h"

#include "base/settings.h"

#include <stdarg.h>
#include <stdio.h>

static void write_line(const char *format, va_list arguments)
{
    flockfile(stderr);
    fputs("weft: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void log_write(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void log_print(enum log_level level, const char *format, ...)
{
    if (level > settings()->log_level)
        return;

    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void log_and_keep(struct bytes *kept, enum log_level level, const char *format, ...)
{
    size_t start = kept->size;
    va_list arguments;

    va_start(arguments, format);
    bytes_print_list(kept, format, arguments);
    va_end(arguments);
    log_print(level, "%s", bytes_text(kept) + start);
    bytes_print(kept, "\n");
}
