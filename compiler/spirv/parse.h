/* Splits a SPIR-V module into instructions. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "compiler/spirv/grammar.h"

struct instruction {
    uint32_t opcode;
    uint32_t type, result;    /* The ids of the result type and the result, or 0. */
    const uint32_t *operands; /* The words that follow those ids. Nothing about them has been checked. */
    uint32_t count;           /* The number of operand words. */
    uint32_t position;        /* The offset in the module, in words, for messages. */
};

struct instructions {
    struct instruction *items;
    size_t count;
};

/* Lists the instructions of a module, of which one is OpMemoryModel. `module` must be aligned to 4 bytes, and
 * must outlive the instructions, which point into it. Returns false, with the reason in the log, if the
 * module does not parse. */
bool spirv_parse(struct arena *arena, const void *module, size_t size, struct instructions *instructions,
                 struct bytes *log);
