/* Messages on standard error. */
#include "base/log.h"

#include "base/settings.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static unsigned highest_level;

static void read_level(void)
{
    const char *text = setting_text("WEFT_LOG");
    if (!text || !strcmp(text, "0"))
        return;
    highest_level = !strcmp(text, "debug") ? LOG_DEBUG : !strcmp(text, "info") ? LOG_INFO : LOG_ERROR;
}

static bool is_on(enum log_level level)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_level);
    return level <= highest_level;
}

void log_print(enum log_level level, const char *format, ...)
{
    if (!is_on(level))
        return;

    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fputs("weft: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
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
