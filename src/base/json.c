/* Writes JSON strings. */
#include "base/json.h"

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
