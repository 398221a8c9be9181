/* Parses and validates SPIR-V. This is the only file that calls SPIRV-Tools. */
#include "compiler/spirv/parse.h"

#include "compiler/compiler.h"

#include <spirv-tools/libspirv.h>
#include <string.h>

enum { HEADER_WORDS = 5, NEWEST_VERSION = 0x10600 };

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

/* Counts the instructions, so that their array can be allocated before parsing. A failed allocation from an
 * arena calls longjmp, which must not happen inside a callback of SPIRV-Tools. */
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

struct collector {
    const uint32_t *words;
    uint32_t position;
    struct instructions *instructions;
};

static spv_result_t collect(void *argument, const spv_parsed_instruction_t *parsed)
{
    struct collector *collector = argument;
    uint32_t prefix_words = 1 + (parsed->type_id != 0) + (parsed->result_id != 0);
    collector->instructions->items[collector->instructions->count++] = (struct instruction){
        .opcode = parsed->opcode,
        .type = parsed->type_id,
        .result = parsed->result_id,
        .operands = collector->words + collector->position + prefix_words,
        .count = parsed->num_words - prefix_words,
        .position = collector->position,
    };
    collector->position += parsed->num_words;
    return SPV_SUCCESS;
}

/* Logs the diagnostic of a failure, destroys the diagnostic in any case, and returns `succeeded`. */
static bool report_result(bool succeeded, spv_diagnostic diagnostic, struct bytes *log)
{
    if (!succeeded) {
        const char *message = diagnostic ? diagnostic->error : "it breaks a rule of the specification";
        size_t length = strlen(message);
        while (length && message[length - 1] == '\n')
            length--;
        bytes_print(log, "error: the SPIR-V module is not valid: %.*s\n", (int)length, message);
    }
    spvDiagnosticDestroy(diagnostic);
    return succeeded;
}

bool spirv_parse(struct arena *arena, const void *words, size_t size, struct instructions *instructions,
                 struct bytes *log)
{
    size_t word_count = size / sizeof(uint32_t), count = 0;
    if (!check_header(words, size, log) || !count_instructions(words, word_count, &count, log))
        return false;
    *instructions = (struct instructions){ARENA_NEW(arena, struct instruction, count), 0};
    struct collector collector = {words, HEADER_WORDS, instructions};
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = NULL;
    spv_result_t result = spvBinaryParse(context, &collector, words, word_count, NULL, collect, &diagnostic);
    spvContextDestroy(context);
    return report_result(result == SPV_SUCCESS, diagnostic, log);
}

/* Whether the validator objects to a rule that Clang's own modules break. The translation relies on none of
 * these rules. */
static bool is_tolerated(spv_diagnostic diagnostic)
{
    static const char *const messages[] = {
        "printf: expected Format data type to be 8-bit int",
        "to index into a structure must be an OpConstant",
        "expected operand P data type to be",
        "Expected input to have different bit width from Result Type",
    };
    for (size_t i = 0; diagnostic && i < COUNT_OF(messages); i++)
        if (strstr(diagnostic->error, messages[i]))
            return true;
    return false;
}

bool spirv_validate(const void *words, size_t size, struct bytes *log)
{
    if (!check_header(words, size, log))
        return false;
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = NULL;
    spv_result_t result = spvValidateBinary(context, words, size / sizeof(uint32_t), &diagnostic);
    spvContextDestroy(context);
    return report_result(result == SPV_SUCCESS || is_tolerated(diagnostic), diagnostic, log);
}

const char *spirv_opcode_name(SpvOp opcode)
{
    return spvOpcodeString(opcode);
}
