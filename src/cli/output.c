/* Messages, colours and quantities. */
#include "cli/output.h"

#include "base/json.h"
#include "base/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct arena lasting;

static void print_message(const char *format, va_list arguments)
{
    (void)fputs("weft: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
}

void output_note(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void output_fail(int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(status);
}

static bool wants_color(FILE *out)
{
    const char *terminal = environment_text("TERM");

    return isatty(fileno(out)) && !environment_text("NO_COLOR") && !(terminal && !strcmp(terminal, "dumb"));
}

void output_colored(FILE *out, enum color color, const char *format, ...)
{
    static const int codes[] = {
        [COLOR_BOLD] = 1, [COLOR_GOOD] = 32, [COLOR_POOR] = 33, [COLOR_BAD] = 31, [COLOR_FAINT] = 2};
    bool is_colored = wants_color(out);
    va_list arguments;

    if (is_colored)
        (void)fprintf(out, "\033[%dm", codes[color]);
    va_start(arguments, format);
    (void)vfprintf(out, format, arguments);
    va_end(arguments);
    if (is_colored)
        (void)fputs("\033[0m", out);
}

const char *text_of_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes / 1024;
    size_t unit = 0;

    if (bytes < 1024)
        return text_of_count(bytes, "byte");
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return arena_print(&lasting, "%.1f %s", amount, units[unit]);
}

const char *text_of_time(double microseconds)
{
    if (microseconds >= 1e6)
        return arena_print(&lasting, "%.2f s", microseconds / 1e6);
    if (microseconds >= 1e3)
        return arena_print(&lasting, "%.2f ms", microseconds / 1e3);
    return arena_print(&lasting, "%.1f us", microseconds);
}

const char *text_of_count(uint64_t count, const char *noun)
{
    return arena_print(&lasting, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *text_as_json(const char *text)
{
    struct bytes quoted = {0};

    json_print_text(&quoted, text);
    const char *kept = arena_print(&lasting, "%s", bytes_text(&quoted));
    bytes_free(&quoted);
    return kept;
}
