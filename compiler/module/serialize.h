/* The encoding of program binaries and cache entries: little-endian numbers, and runs of bytes. */
#pragma once

#include "base/bytes.h"

struct span {
    const char *data;
    size_t size;
};

static inline struct span span_of(const struct bytes *bytes)
{
    return (struct span){bytes_text(bytes), bytes->size};
}

void serialize_u32(struct bytes *record, uint32_t value);
void serialize_u64(struct bytes *record, uint64_t value);

/* A 64-bit size, the bytes and a NUL. */
void serialize_span(struct bytes *record, struct span span);
void serialize_text(struct bytes *record, const char *text);

/* Reading past the end is sticky and gives zeros and empty text, so callers check once. */
struct deserializer {
    struct span rest;
    bool failed;
};

uint32_t deserialize_u32(struct deserializer *reader);
uint64_t deserialize_u64(struct deserializer *reader);

/* The result points into the record, and is followed by a NUL. */
struct span deserialize_span(struct deserializer *reader);

/* A 32-bit count of the items that follow. It is never more than the bytes that are left. */
uint32_t deserialize_count(struct deserializer *reader);
