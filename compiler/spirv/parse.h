/* Cuts a module into instructions, and validates it, with SPIRV-Tools. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

#include <spirv/unified1/spirv.h>

struct instruction {
    SpvOp opcode;
    uint32_t type, result;    /* ids, or 0 */
    const uint32_t *operands; /* the words after those */
    uint32_t count;
    uint32_t position; /* in words, for messages */
};

struct instructions {
    struct instruction *items;
    size_t count;
};

/* `words` is aligned. The instructions point into it. Both say in the log why they return false. */
bool spirv_parse(struct arena *arena, const void *words, size_t size, struct instructions *instructions,
                 struct bytes *log);
bool spirv_validate(const void *words, size_t size, struct bytes *log);

/* Without the "Op". */
const char *spirv_opcode_name(SpvOp opcode);
