/* Writes the words of a SPIR-V module, section by section. It knows nothing of LLVM. */
#pragma once

#include "base/bytes.h"
#include "base/map.h"

#include <spirv/unified1/spirv.h>

/* The sections of a module, in order. */
enum section {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_ENTRY, /* the memory model, the entry point and its execution modes */
    SECTION_DECORATIONS,
    SECTION_GLOBALS, /* types, constants and variables */
    SECTION_FUNCTIONS,
    /* These two hold the current function, until writer_end_function. */
    SECTION_VARIABLES,
    SECTION_CODE,
    SECTION_COUNT,
};

typedef ARRAY(uint32_t) word_list;

struct words {
    const uint32_t *items;
    size_t count;
};

/* The arguments are evaluated once, in no fixed order. */
#define WORDS(...)                                   \
    ((struct words){(const uint32_t[]){__VA_ARGS__}, \
                    sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define NO_WORDS ((struct words){0})
#define WORDS_OF(list) ((struct words){(list).items, (list).count})

/* A writer starts zeroed except for the arenas. */
struct writer {
    struct arena *arena;
    word_list sections[SECTION_COUNT];
    struct map shared; /* from a hash to the instructions that are written only once */
    uint32_t last_id;
};

static inline uint32_t writer_new_id(struct writer *writer)
{
    return ++writer->last_id;
}

void writer_add(struct writer *writer, enum section section, SpvOp opcode, struct words operands);

/* Adds an instruction with a new result, and returns that. `type` is 0 if the instruction has none. */
uint32_t writer_define(struct writer *writer, enum section section, SpvOp opcode, uint32_t type,
                       struct words operands);

/* Like writer_define for a type or a constant, but returns the result of an equal instruction if there is
 * one. */
uint32_t writer_share(struct writer *writer, SpvOp opcode, uint32_t type, struct words operands);

/* Declares a capability, and the extension that it needs unless that is NULL. Repeating this does no harm. */
void writer_require(struct writer *writer, SpvCapability capability, const char *extension);
void writer_require_extension(struct writer *writer, const char *extension);

void writer_push_text(struct writer *writer, word_list *words, const char *text);

/* Moves the current function's variables and code to SECTION_FUNCTIONS, which has its first label. */
void writer_end_function(struct writer *writer);

void writer_finish(const struct writer *writer, struct bytes *module);
