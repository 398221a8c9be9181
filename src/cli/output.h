/* The printing functions of the subcommands. The command is short-lived, so the texts that they return are
 * never freed. */
#pragma once

#include "base/arena.h"

#include <stdio.h>

/* Prints "weft: " and a line on standard error. */
void output_note(const char *format, ...) PRINTF_LIKE(1);

/* Prints like output_note, and exits with `status`. */
_Noreturn void output_fail(int status, const char *format, ...) PRINTF_LIKE(2);

enum color { COLOR_BOLD, COLOR_GOOD, COLOR_POOR, COLOR_BAD, COLOR_FAINT };

/* Prints in colour if `out` is a terminal that wants it. */
void output_colored(FILE *out, enum color color, const char *format, ...) PRINTF_LIKE(3);

/* Memory that lasts until the command exits. Running out of it ends the command. */
extern struct arena lasting;

/* These format quantities, such as "1.5 MiB", "20.3 ms" and "2 errors". */
const char *text_of_size(uint64_t bytes);
const char *text_of_time(double microseconds);
const char *text_of_count(uint64_t count, const char *noun);

/* Returns the text as a JSON string, with its quotes. */
const char *text_as_json(const char *text);
