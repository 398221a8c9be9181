/* Value profiling: finds the sizes and integer arguments that stay the same from launch to launch. */
#pragma once

#include "compiler/compiler.h"

#include <stdatomic.h>

/* The fields of a kernel's argument block that are worth specialising on. Their values are unused. */
struct watched_fields {
    uint32_t count;
    struct block_constant fields[SPECIALIZATION_MAX_CONSTANTS];
};

/* Starts zeroed. Threads may race on it, because a wrong profile only wastes a candidate: every launch is
 * compared with what a variant assumes before it runs that variant. */
struct value_profile {
    atomic_uint launches;
    _Atomic uint64_t values[SPECIALIZATION_MAX_CONSTANTS]; /* the latest of each field */
    atomic_uint since[SPECIALIZATION_MAX_CONSTANTS];       /* the launch that first had that value */
};

/* Reads a field of 1, 2, 4 or 8 bytes. */
static inline uint64_t block_field(const void *block, uint32_t offset, uint32_t size)
{
    const char *field = (const char *)block + offset;
    switch (size) {
    case 1:  return *(const uint8_t *)field;
    case 2:  return *(const uint16_t *)field;
    case 4:  return *(const uint32_t *)field;
    default: return *(const uint64_t *)field;
    }
}

void value_profile_list_fields(const struct kernel_description *kernel, struct watched_fields *watched);

void value_profile_add(struct value_profile *profile, const struct watched_fields *watched,
                       const void *block);

/* Adds the stable values, those that have held for the last two thirds of the launches, to the constants of
 * `specialization`. Those that are sizes are also written to `header`. The profile then starts again. */
void value_profile_take(struct value_profile *profile, const struct watched_fields *watched,
                        struct specialization *specialization, struct launch_header *header);
