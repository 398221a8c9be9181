/* Splits a SPIR-V module into instructions, and validates it. SPIRV-Tools does both. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

#include <spirv/unified1/spirv.h>

struct instruction {
    SpvOp opcode;
    uint32_t type, result;    /* The ids of the result type and the result, or 0. */
    const uint32_t *operands; /* The words that follow those ids. */
    uint32_t count;           /* The number of operand words. */
    uint32_t position;        /* The offset in the module, in words, for messages. */
};

struct instructions {
    struct instruction *items;
    size_t count;
};

/* Lists the instructions of a module. `words` must be aligned to 4 bytes, and must outlive the instructions,
 * which point into it. Returns false, with the reason in the log, if the module does not parse. */
bool spirv_parse(struct arena *arena, const void *words, size_t size, struct instructions *instructions,
                 struct bytes *log);

/* Returns false, with the reason in the log, if the module breaks a rule of the specification. */
bool spirv_validate(const void *words, size_t size, struct bytes *log);

/* Returns the name of an opcode without the prefix "Op". */
const char *spirv_opcode_name(SpvOp opcode);
