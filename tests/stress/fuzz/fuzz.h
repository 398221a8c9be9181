/* Helpers that the fuzzers share. */
#pragma once

#include "base/common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "does not hold: %s\n", condition);
    abort();
}

/* Copies `data` into a block of exactly `size` plus `extra` bytes, so that the sanitizer sees any read past
 * it. */
static inline char *exact_copy(const void *data, size_t size, size_t extra)
{
    char *copy = calloc(1, MAX(size + extra, 1));

    REQUIRE(copy != NULL);
    return memcpy(copy, data, size);
}
