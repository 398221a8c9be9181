/* Inspects a SPIR-V module before it is built: checks that it parses, and lists its specialisation
 * constants. */
#include "base/map.h"
#include "compiler/compiler.h"
#include "compiler/spirv/parse.h"

struct inspection {
    struct arena arena;
    struct map types;  /* Maps the id of a numeric type to the word that holds its width. */
    struct map ids;    /* Maps a decorated id to the word that holds its SpecId. */
    struct map listed; /* The SpecIds that are in the list already. */
};

static const void *key_of(uint32_t id)
{
    return (const void *)((uintptr_t)id + 1); /* NOLINT(performance-no-int-to-ptr) */
}

static void inspect_instruction(struct inspection *inspection, const struct instruction *instruction,
                                struct bytes *constants)
{
    const uint32_t *operands = instruction->operands;
    switch (instruction->opcode) {
    case SpvOpDecorate:
        if (instruction->count >= 3 && operands[1] == SpvDecorationSpecId)
            map_put(&inspection->ids, key_of(operands[0]), (void *)&operands[2]);
        return;
    case SpvOpGroupDecorate:
        for (uint32_t i = 1; i < instruction->count && map_get(&inspection->ids, key_of(operands[0])); i++)
            map_put(&inspection->ids, key_of(operands[i]), map_get(&inspection->ids, key_of(operands[0])));
        return;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        if (instruction->count)
            map_put(&inspection->types, key_of(instruction->result), (void *)operands);
        return;
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: break;
    default:                     return;
    }
    const uint32_t *id = map_get(&inspection->ids, key_of(instruction->result));
    const uint32_t *bits = map_get(&inspection->types, key_of(instruction->type));
    if (!id || map_get(&inspection->listed, key_of(*id)))
        return;
    map_put(&inspection->listed, key_of(*id), (void *)id);
    struct compiler_constant constant = {.id = *id, .size = bits ? MIN(*bits / 8, sizeof constant.value) : 1};
    bytes_append(constants, &constant, sizeof constant);
}

static enum compiler_status inspect(struct inspection *inspection, const void *il, size_t size,
                                    struct bytes *constants, struct bytes *log)
{
    jmp_buf on_failure;
    if (setjmp(on_failure))
        return COMPILER_NO_MEMORY;
    inspection->arena.on_failure = &on_failure;
    struct instructions instructions;
    if (!spirv_parse(&inspection->arena, il, size, &instructions, log))
        return COMPILER_BAD_INPUT;
    for (size_t i = 0; i < instructions.count; i++)
        inspect_instruction(inspection, &instructions.items[i], constants);
    return constants->failed ? COMPILER_NO_MEMORY : COMPILER_OK;
}

enum compiler_status compiler_inspect_spirv(const void *il, size_t size, struct compiler_constant **constants,
                                            size_t *count, struct bytes *log)
{
    struct inspection inspection = {0};
    inspection.types.arena = inspection.ids.arena = inspection.listed.arena = &inspection.arena;
    struct bytes found = {0};
    enum compiler_status status = inspect(&inspection, il, size, &found, log);
    arena_free(&inspection.arena);
    if (status != COMPILER_OK)
        bytes_free(&found);
    *constants = (struct compiler_constant *)found.data;
    *count = found.size / sizeof **constants;
    return status;
}
