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

void serialize_u32(struct bytes *out, uint32_t value);
void serialize_u64(struct bytes *out, uint64_t value);

/* Both write a 64-bit size, the bytes and a NUL. */
void serialize_span(struct bytes *out, struct span span);
void serialize_text(struct bytes *out, const char *text);

/* A read past the end sets `failed`. From then on every read gives zero or empty text, so callers need to
 * check only once. */
struct deserializer {
    struct span rest;
    bool failed;
};

uint32_t deserialize_u32(struct deserializer *reader);
uint64_t deserialize_u64(struct deserializer *reader);

/* The result points into the bytes that are being read, and is followed by a NUL. */
struct span deserialize_span(struct deserializer *reader);

/* Reads a 32-bit count of the items that follow. A count above the number of bytes left fails, so the
 * result is safe to allocate for. */
uint32_t deserialize_count(struct deserializer *reader);
