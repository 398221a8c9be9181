/* Finds members in the one-line JSON records that the driver writes. */
#include "cli/json_reader.h"

#include <stdlib.h>
#include <string.h>

static bool ends_line(char character)
{
    return character == '\0' || character == '\n';
}

/* Given the character after an opening quote, returns the closing quote or the end of the line. */
static const char *string_end(const char *at)
{
    while (*at != '"' && !ends_line(*at))
        at += *at == '\\' && !ends_line(at[1]) ? 2 : 1;
    return at;
}

static const char *find_value(const char *at, const char *name)
{
    for (; !ends_line(*at); at++) {
        if (*at != '"')
            continue;
        const char *start = at + 1;
        at = string_end(start);
        if (ends_line(*at))
            break;
        if (at[1] == ':' && (size_t)(at - start) == strlen(name) && !memcmp(start, name, at - start))
            return at + 2;
    }
    return "";
}

double json_number(const char *record, const char *name)
{
    return strtod(find_value(record, name), NULL);
}

static void append_latin_1(struct bytes *text, const char *digits)
{
    char number[] = {digits[2], digits[3], 0};
    unsigned point = strtoul(number, NULL, 16);

    if (point < 0x80)
        bytes_print(text, "%c", point);
    else
        bytes_print(text, "%c%c", 0xc0 | point >> 6, 0x80 | (point & 0x3f));
}

const char *json_text(const char *record, const char *name, struct bytes *text)
{
    const char *at = find_value(record, name);

    bytes_free(text);
    if (*at++ != '"')
        return "";
    for (const char *end = string_end(at); at < end; at++) {
        if (at[0] == '\\' && at[1] == 'u' && end - at >= 6) {
            append_latin_1(text, at + 2);
            at += 5;
        } else {
            if (*at == '\\' && at + 1 < end)
                at++;
            bytes_append(text, at, 1);
        }
    }
    return bytes_text(text);
}
