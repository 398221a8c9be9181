/* Messages on standard error. Nothing is printed unless WEFT_LOG asks for it. */
#pragma once

#include "base/bytes.h"

/* WEFT_LOG=error|info|debug prints that level and those before it. */
enum log_level { LOG_NOTHING, LOG_ERROR, LOG_INFO, LOG_DEBUG };

/* Prints one line if WEFT_LOG asks for its level. The format has no newline. */
void log_print(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

/* Prints one line whatever WEFT_LOG says. */
void log_write(const char *format, ...) PRINTF_LIKE(1);

/* Like log_print, and appends the line to `kept` whatever the level. */
void log_and_keep(struct bytes *kept, enum log_level level, const char *format, ...) PRINTF_LIKE(3);
