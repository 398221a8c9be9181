/* Fuzzes the reader of program binaries with damaged ones whose checksum is valid. What the reader accepts
 * must be safe to launch. */
#include "compiler/module/binary.h"

#include "compiler/module/digest.h"
#include "fuzz.h"

static void write_sound_binary(struct bytes *saved)
{
    enum { START = sizeof(struct launch_header) };
    static const struct argument_description arguments[] = {
        {ARGUMENT_GLOBAL, START, 8, .name = "out", .type_name = "int*"},
        {ARGUMENT_VALUE, START + 8, 4, .name = "count", .type_name = "int"},
        {ARGUMENT_SAMPLER, START + 12, 4, .name = "sampler", .type_name = "sampler_t"}};
    static const struct kernel_description kernel = {
        "k", "__kernel_k", "", arguments, COUNT_OF(arguments), .block_size = START + 16};

    binary_write(&(struct binary){.description = {MODULE_EXECUTABLE, .kernels = &kernel, .kernel_count = 1},
                                  .bitcode = {"BC", 2}},
                 saved);
}

static void check_kernel(const struct kernel_description *kernel, struct span bytes)
{
    REQUIRE(strlen(kernel->name) + strlen(kernel->symbol) + strlen(kernel->attributes) < bytes.size);
    REQUIRE(kernel->block_size >= sizeof(struct launch_header) && kernel->block_size < 1 << 20);
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument_description *argument = &kernel->arguments[i];
        REQUIRE(strlen(argument->name) + strlen(argument->type_name) < bytes.size);
        REQUIRE(argument->offset >= sizeof(struct launch_header));
        REQUIRE((uint64_t)argument->offset + argument->size <= kernel->block_size);
        REQUIRE(argument->kind != ARGUMENT_GLOBAL || argument->size == sizeof(uint64_t));
    }
}

/* The input is a list of edits, each a two-byte offset and the byte to put there. If one byte is left over,
 * it says how much to cut off the end. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes saved = {0}, log = {0};
    write_sound_binary(&saved);
    size_t length = saved.size - sizeof(struct digest);
    for (size_t i = 0; i + 2 < size; i += 3)
        saved.data[(data[i] << 8 | data[i + 1]) % length] = (char)data[i + 2];
    length -= size % 3 == 1 ? data[size - 1] : 0;

    struct digest checksum = digest_of(saved.data, length);
    char *copy = exact_copy(saved.data, length, sizeof checksum);
    memcpy(copy + length, &checksum, sizeof checksum);
    struct span bytes = {copy, length + sizeof checksum};

    struct arena arena = {0};
    struct binary binary;
    bool is_accepted = binary_read(bytes, &arena, &binary, &log) == COMPILER_OK;
    REQUIRE(is_accepted || (size && log.size));
    for (uint32_t i = 0; is_accepted && i < binary.description.kernel_count; i++)
        check_kernel(&binary.description.kernels[i], bytes);
    arena_free(&arena);
    free(copy);
    bytes_free(&saved);
    bytes_free(&log);
    return 0;
}
