/* Parses SPIR-V: checks the header, the length of each instruction and the id of its result. The reader
 * checks the operands as it uses them. */
#include "compiler/spirv/parse.h"

#include "compiler/compiler.h"

enum { HEADER_WORDS = 5, ID_BOUND_WORD = 3, NEWEST_VERSION = 0x10600 };

static bool check_header(const uint32_t *words, size_t size, struct bytes *log)
{
    if (size > COMPILER_MAX_SOURCE_SIZE)
        bytes_print(log, "error: the SPIR-V module is larger than the limit of %d MiB\n",
                    COMPILER_MAX_SOURCE_SIZE >> 20);
    else if (size >= sizeof *words && words[0] == __builtin_bswap32(SpvMagicNumber))
        bytes_print(log, "error: the SPIR-V module does not have the host's byte order\n");
    else if (size >= sizeof *words && words[0] != SpvMagicNumber)
        bytes_print(log, "error: this is not a SPIR-V module: it does not start with the magic number\n");
    else if (size < HEADER_WORDS * sizeof *words || size % sizeof *words)
        bytes_print(log, "error: the SPIR-V module is truncated: it has %zu bytes\n", size);
    else if (words[1] > NEWEST_VERSION)
        bytes_print(log, "error: SPIR-V %u.%u is not supported; 1.0 to 1.6 are\n", words[1] >> 16,
                    words[1] >> 8 & 0xff);
    else
        return true;
    return false;
}

static bool count_instructions(const uint32_t *words, size_t word_count, size_t *count, struct bytes *log)
{
    for (size_t at = HEADER_WORDS; at < word_count; ++*count) {
        uint32_t length = words[at] >> SpvWordCountShift;
        if (!length || length > word_count - at) {
            bytes_print(log, "error: the SPIR-V module is %s at word %zu\n", length ? "truncated" : "damaged",
                        at);
            return false;
        }
        at += length;
    }
    return true;
}

/* Returns false if the instruction is too short to hold its result, or if that id is out of range. */
static bool split(const uint32_t *words, uint32_t position, struct instruction *instruction)
{
    uint32_t opcode = words[position] & SpvOpCodeMask, length = words[position] >> SpvWordCountShift;
    enum instruction_form form = spirv_instruction_form(opcode);
    uint32_t id_count = (form != FORM_NO_RESULT) + (form == FORM_TYPE_AND_RESULT);
    if (length <= id_count)
        return false;
    *instruction = (struct instruction){.opcode = opcode,
                                        .type = form == FORM_TYPE_AND_RESULT ? words[position + 1] : 0,
                                        .result = id_count ? words[position + id_count] : 0,
                                        .operands = &words[position + 1 + id_count],
                                        .count = length - 1 - id_count,
                                        .position = position};
    return !id_count || (instruction->result && instruction->result < words[ID_BOUND_WORD]);
}

bool spirv_parse(struct arena *arena, const void *module, size_t size, struct instructions *instructions,
                 struct bytes *log)
{
    const uint32_t *words = module;
    size_t count = 0;
    if (!check_header(words, size, log) || !count_instructions(words, size / sizeof *words, &count, log))
        return false;
    *instructions = (struct instructions){ARENA_NEW(arena, struct instruction, count), count};
    bool has_memory_model = false;
    for (uint32_t i = 0, at = HEADER_WORDS; i < count; i++, at += words[at] >> SpvWordCountShift) {
        if (!split(words, at, &instructions->items[i])) {
            bytes_print(log, "error: the SPIR-V instruction at word %u has no valid result id\n", at);
            return false;
        }
        has_memory_model |= instructions->items[i].opcode == SpvOpMemoryModel;
    }
    if (!has_memory_model)
        bytes_print(log, "error: the SPIR-V module has no OpMemoryModel\n");
    return has_memory_model;
}
