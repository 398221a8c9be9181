/* Fuzzes printf formatting with a buffer that a kernel has corrupted, either all of it or the inside of one
 * record. */
#include "compiler/abi/printf_record.h"
#include "fuzz.h"
#include "runtime/program/printf_buffer.h"

static void format(struct bytes *buffer)
{
    struct bytes text = {0};
    char *copy = exact_copy(buffer->data, buffer->size, 0);

    printf_buffer_format(copy, buffer->size, &text);
    REQUIRE(!text.failed);
    bytes_free(&text);
    bytes_free(buffer);
    free(copy);
}

/* Appends a well-formed record. The first three bytes of `data` describe an argument, and the rest are its
 * elements and the strings. */
static void append_call(struct bytes *buffer, const uint8_t *data, size_t size)
{
    static const char zeros[16 * sizeof(uint64_t)];
    struct printf_argument argument = {data[0] % 4, 1 << data[1] % 4, 1 + data[2] % 16, 0, 0};
    size_t elements_size = round_up((size_t)argument.element_size * argument.element_count, PRINTF_ALIGNMENT);
    size_t texts_size = round_up(size - 3 + 1, PRINTF_ALIGNMENT), given = MIN(elements_size, size);
    argument.size = sizeof argument + elements_size;
    struct printf_record record = {sizeof record + argument.size + texts_size, argument.size};

    bytes_append(buffer, &(struct printf_header){record.size, record.size}, sizeof(struct printf_header));
    bytes_append(buffer, &record, sizeof record);
    bytes_append(buffer, &argument, sizeof argument);
    bytes_append(buffer, data + size - given, given);
    bytes_append(buffer, zeros, elements_size - given);
    bytes_append(buffer, data + 3, size - 3);
    bytes_append(buffer, zeros, texts_size - (size - 3));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes buffer = {0};

    if (size < sizeof(struct printf_header))
        return 0;
    bytes_append(&buffer, data, size / PRINTF_ALIGNMENT * PRINTF_ALIGNMENT);
    format(&buffer);
    append_call(&buffer, data, size);
    format(&buffer);
    return 0;
}
