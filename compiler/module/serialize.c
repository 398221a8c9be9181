/* The encoding of program binaries and cache entries. */
#include "compiler/module/serialize.h"

#include <endian.h>
#include <string.h>

void serialize_u32(struct bytes *out, uint32_t value)
{
    value = htole32(value);
    bytes_append(out, &value, sizeof value);
}

void serialize_u64(struct bytes *out, uint64_t value)
{
    value = htole64(value);
    bytes_append(out, &value, sizeof value);
}

void serialize_span(struct bytes *out, struct span span)
{
    serialize_u64(out, span.size);
    bytes_append(out, span.data, span.size);
    bytes_append(out, "", 1);
}

void serialize_text(struct bytes *out, const char *text)
{
    serialize_span(out, (struct span){text, strlen(text)});
}

static const char *take(struct deserializer *reader, uint64_t size)
{
    reader->failed |= size > reader->rest.size;
    if (reader->failed)
        return NULL;
    reader->rest.data += size;
    reader->rest.size -= size;
    return reader->rest.data - size;
}

static uint64_t get_number(struct deserializer *reader, size_t size)
{
    uint64_t value = 0;
    const char *data = take(reader, size);
    if (data)
        memcpy(&value, data, size);
    return le64toh(value);
}

uint32_t deserialize_u32(struct deserializer *reader)
{
    return get_number(reader, sizeof(uint32_t));
}

uint64_t deserialize_u64(struct deserializer *reader)
{
    return get_number(reader, sizeof(uint64_t));
}

struct span deserialize_span(struct deserializer *reader)
{
    uint64_t size = deserialize_u64(reader);
    const char *data = take(reader, size);
    const char *end = take(reader, 1);
    reader->failed |= !end || *end;
    return reader->failed ? (struct span){"", 0} : (struct span){data, size};
}

uint32_t deserialize_count(struct deserializer *reader)
{
    uint32_t count = deserialize_u32(reader);
    reader->failed |= count > reader->rest.size;
    return reader->failed ? 0 : count;
}
