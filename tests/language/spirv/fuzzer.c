/* A libFuzzer target for the SPIR-V reader: from bytes to the description of an executable, as clBuildProgram
 * does. docs/testing.md says how to run it. */
#include "compiler/executable/executable.h"
#include "compiler/spirv/spirv.h"

#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const struct target_class isa = {.name = "CPU", .min_sub_group_size = 4, .max_sub_group_size = 64};
static const struct compiler_target target = {.isa = &isa, .sub_group_size = 16, .max_group_size = 4096};

/* The target has every feature, so that inputs reach all of the reader. */
bool compiler_target_has(const struct compiler_target *any, const char *name)
{
    (void)any;
    (void)name;
    return true;
}

enum check_level compiler_check_level(void)
{
    return CHECK_NOTHING;
}

static void build(const struct compiler_input *input, struct bytes *log)
{
    jmp_buf on_failure;
    struct compile_thread thread = {
        .context = LLVMContextCreate(), .arena = {.on_failure = &on_failure}, .log = log};
    if (setjmp(on_failure))
        abort();
    struct options options = {0};
    struct module_description description = {0};
    LLVMModuleRef ir = spirv_compile(&thread, &target, input, &options);
    bool built =
        ir && executable_finish(&thread, ir) && executable_describe(&thread, &target, ir, &description);
    if (!built && !log->size)
        abort(); /* Every refusal must name its cause. */
    LLVMContextDispose(thread.context);
    arena_free(&thread.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct compiler_input input = {.is_spirv = true, .text = (const char *)data, .size = size};
    struct compiler_constant *constants = NULL;
    struct bytes log = {0};
    if (compiler_inspect_spirv(data, size, &constants, &input.constant_count, &log) == COMPILER_OK) {
        for (size_t i = 0; i < input.constant_count; i += 2)
            constants[i].is_set = true;
        input.constants = constants;
        build(&input, &log);
    }
    free(constants);
    bytes_free(&log);
    return 0;
}

/* Most changes to bytes are caught by the parser, so most mutations keep the shape of instructions. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    enum { HEADER_WORDS = 5, BOUND = 3, OPCODES = 404 };
    uint32_t *words = (uint32_t *)data;
    size_t count = size / sizeof *words, at = HEADER_WORDS;
    if (count <= HEADER_WORDS || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, capacity);

    size_t inside = HEADER_WORDS + rand_r(&seed) % (count - HEADER_WORDS);
    while (words[at] >> 16 && at + (words[at] >> 16) <= inside)
        at += words[at] >> 16;
    size_t length = MIN(words[at] >> 16, count - at);
    switch (rand_r(&seed) % 8) {
    case 0: words[at] = (words[at] & 0xffff0000) | rand_r(&seed) % OPCODES; break;
    case 1: words[at] += rand_r(&seed) % 17 - 8; break;
    case 2: words[inside] += rand_r(&seed) % 5 - 2; break;
    case 3: LLVMFuzzerMutate((uint8_t *)&words[inside], sizeof *words, sizeof *words); break;
    case 4:
        memmove(&words[at], &words[at + length], (count - at - length) * sizeof *words);
        return (count - length) * sizeof *words;
    default: words[inside] = rand_r(&seed) % MAX(words[BOUND], 1); break;
    }
    return size;
}
