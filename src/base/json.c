/* Writes and reads JSON strings and numbers. */
#include "base/json.h"

#include <stdlib.h>
#include <string.h>

/* The length of the valid UTF-8 sequence at `text` if it has several bytes; otherwise 0. */
static size_t sequence_length(const unsigned char *text)
{
    size_t length = text[0] > 0xf4 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc2 ? 2 : 0;
    uint32_t point = text[0] & (0x7f >> length);

    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3f);
    }
    uint32_t lowest = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0;
    return point < lowest || point > 0x10ffff || (point >= 0xd800 && point < 0xe000) ? 0 : length;
}

void json_print_text(struct bytes *out, const char *text)
{
    bytes_append(out, "\"", 1);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = sequence_length(at);
        if (length)
            bytes_append(out, at, length);
        else if (*at < 0x20 || *at > 0x7e)
            bytes_print(out, "\\u%04x", *at);
        else
            bytes_print(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        at += length ? length : 1;
    }
    bytes_append(out, "\"", 1);
}

void json_print_member(struct bytes *out, const char *name, const char *text)
{
    if (!text)
        return;
    bytes_print(out, ",\"%s\":", name);
    json_print_text(out, text);
}

static bool ends_line(char character)
{
    return character == '\0' || character == '\n';
}

/* From just after an opening quote to the closing one, or to the end of the line. */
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
            at += *at == '\\' && at + 1 < end;
            bytes_append(text, at, 1);
        }
    }
    return bytes_text(text);
}
