/* Writes the words of a SPIR-V module, section by section. */
#include "compiler/targets/vulkan/emit/writer.h"

#include <string.h>

enum { SPIRV_1_5 = 0x10500 };

/* An instruction that is written only once. */
struct shared {
    struct shared *next; /* with the same hash */
    SpvOp opcode;
    uint32_t type, result;
    struct words operands;
};

static void append(struct writer *writer, enum section section, struct words words)
{
    for (size_t i = 0; i < words.count; i++)
        ARRAY_PUSH(writer->arena, writer->sections[section], words.items[i]);
}

void writer_add(struct writer *writer, enum section section, SpvOp opcode, struct words operands)
{
    append(writer, section, WORDS((operands.count + 1) << SpvWordCountShift | opcode));
    append(writer, section, operands);
}

uint32_t writer_define(struct writer *writer, enum section section, SpvOp opcode, uint32_t type,
                       struct words operands)
{
    uint32_t result = writer_new_id(writer);
    struct words start = type ? WORDS(type, result) : WORDS(result);
    append(writer, section, WORDS((1 + start.count + operands.count) << SpvWordCountShift | opcode));
    append(writer, section, start);
    append(writer, section, operands);
    return result;
}

/* Returns the record of an instruction. Its result is 0 if it has not been written. */
static struct shared *find_shared(struct writer *writer, SpvOp opcode, uint32_t type, struct words operands)
{
    const uint64_t multiplier = 0x9E3779B97F4A7C15;
    uint64_t hash = ((uint64_t)opcode << 32 | type) * multiplier;
    for (size_t i = 0; i < operands.count; i++)
        hash = (hash ^ hash >> 29 ^ operands.items[i]) * multiplier;
    const void *key = (const void *)(uintptr_t)(hash | 1);

    size_t size = operands.count * sizeof(uint32_t);
    struct shared *first = map_get(&writer->shared, key);
    for (struct shared *known = first; known; known = known->next)
        if (known->opcode == opcode && known->type == type && known->operands.count == operands.count &&
            (!size || !memcmp(known->operands.items, operands.items, size)))
            return known;
    struct shared *added = ARENA_NEW(writer->arena, struct shared, 1);
    *added = (struct shared){first,
                             opcode,
                             type,
                             0,
                             {size ? arena_copy(writer->arena, operands.items, size) : NULL, operands.count}};
    map_put(&writer->shared, key, added);
    return added;
}

uint32_t writer_share(struct writer *writer, SpvOp opcode, uint32_t type, struct words operands)
{
    struct shared *shared = find_shared(writer, opcode, type, operands);
    if (!shared->result)
        shared->result = writer_define(writer, SECTION_GLOBALS, opcode, type, operands);
    return shared->result;
}

static void add_once(struct writer *writer, enum section section, SpvOp opcode, struct words operands)
{
    struct shared *shared = find_shared(writer, opcode, 0, operands);
    if (!shared->result)
        writer_add(writer, section, opcode, operands);
    shared->result = UINT32_MAX;
}

void writer_push_text(struct writer *writer, word_list *words, const char *text)
{
    size_t length = strlen(text);
    for (size_t done = 0; done <= length; done += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, text + done, MIN(length - done, sizeof word));
        ARRAY_PUSH(writer->arena, *words, word);
    }
}

void writer_require_extension(struct writer *writer, const char *extension)
{
    word_list name = {0};
    writer_push_text(writer, &name, extension);
    add_once(writer, SECTION_EXTENSIONS, SpvOpExtension, WORDS_OF(name));
}

void writer_require(struct writer *writer, SpvCapability capability, const char *extension)
{
    add_once(writer, SECTION_CAPABILITIES, SpvOpCapability, WORDS(capability));
    if (extension)
        writer_require_extension(writer, extension);
}

void writer_end_function(struct writer *writer)
{
    for (enum section section = SECTION_VARIABLES; section < SECTION_COUNT; section++) {
        append(writer, SECTION_FUNCTIONS, WORDS_OF(writer->sections[section]));
        writer->sections[section].count = 0;
    }
    writer_add(writer, SECTION_FUNCTIONS, SpvOpFunctionEnd, NO_WORDS);
}

void writer_finish(const struct writer *writer, struct bytes *module)
{
    const uint32_t header[] = {SpvMagicNumber, SPIRV_1_5, 0, writer->last_id + 1, 0};
    bytes_append(module, header, sizeof header);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        if (writer->sections[i].count)
            bytes_append(module, writer->sections[i].items, writer->sections[i].count * sizeof(uint32_t));
}
