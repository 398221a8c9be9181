/* The encoding of program binaries and cache entries. */
#include "compiler/record.h"

#include <endian.h>
#include <string.h>

void record_put_u32(struct bytes *record, uint32_t value)
{
    value = htole32(value);
    bytes_append(record, &value, sizeof value);
}

void record_put_u64(struct bytes *record, uint64_t value)
{
    value = htole64(value);
    bytes_append(record, &value, sizeof value);
}

void record_put_span(struct bytes *record, struct span span)
{
    record_put_u64(record, span.size);
    bytes_append(record, span.data, span.size);
    bytes_append(record, "", 1);
}

void record_put_text(struct bytes *record, const char *text)
{
    record_put_span(record, (struct span){text, strlen(text)});
}

static const char *take(struct record_reader *reader, uint64_t size)
{
    reader->failed |= size > reader->rest.size;
    if (reader->failed)
        return NULL;
    reader->rest.data += size;
    reader->rest.size -= size;
    return reader->rest.data - size;
}

static uint64_t get_number(struct record_reader *reader, size_t size)
{
    uint64_t value = 0;
    const char *data = take(reader, size);
    if (data)
        memcpy(&value, data, size);
    return le64toh(value);
}

uint32_t record_get_u32(struct record_reader *reader)
{
    return get_number(reader, sizeof(uint32_t));
}

uint64_t record_get_u64(struct record_reader *reader)
{
    return get_number(reader, sizeof(uint64_t));
}

struct span record_get_span(struct record_reader *reader)
{
    uint64_t size = record_get_u64(reader);
    const char *data = take(reader, size);
    const char *end = take(reader, 1);
    reader->failed |= !end || *end;
    return reader->failed ? (struct span){"", 0} : (struct span){data, size};
}

uint32_t record_get_count(struct record_reader *reader)
{
    uint32_t count = record_get_u32(reader);
    reader->failed |= count > reader->rest.size;
    return reader->failed ? 0 : count;
}
