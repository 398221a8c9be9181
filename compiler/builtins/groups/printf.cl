/* printf: copies a call into the launch's buffer, with all the text that the host will need to format it. */
#include "compiler/builtins/groups/launch.h"
#include "compiler/abi/printf_record.h"

/* copy_text and copy_texts return the size of the text, including each NUL, and copy it unless `to` is
 * NULL. */

static uint copy_text(global char *to, ulong address, bool is_constant)
{
    for (uint size = 0;; size++) {
        char c = !address      ? 0
                 : is_constant ? ((constant char *)address)[size]
                               : ((const char *)address)[size];
        if (to)
            to[size] = c;
        if (!c)
            return size + 1;
    }
}

static uint copy_texts(global char *to, constant char *format, const ulong *arguments, uint arguments_size)
{
    uint size = copy_text(to, (ulong)format, true), offset = 0;
    bool in_conversion = false;
    for (; *format && offset < arguments_size; format++) {
        char c = *format;
        if (in_conversion && c != '%' && printf_is_conversion(c)) {
            const ulong *words = arguments + offset / sizeof(ulong);
            const struct printf_argument *argument = (const struct printf_argument *)words;
            if (c == 's' && argument->kind >= PRINTF_POINTER)
                size += copy_text(to ? to + size : 0, words[1], argument->kind == PRINTF_CONSTANT_POINTER);
            offset += argument->size;
        }
        in_conversion = in_conversion ? !printf_is_conversion(c) : c == '%';
    }
    return size;
}

/* write_record calls no primitive, so it need not be inlined, and all calls of printf share one copy. */
static __attribute__((noinline)) int write_record(global struct printf_header *buffer, constant char *format,
                                                  const ulong *arguments, uint arguments_size)
{
    uint size =
        sizeof(struct printf_record) + arguments_size + copy_texts(0, format, arguments, arguments_size);
    size = (size + PRINTF_ALIGNMENT - 1) & -PRINTF_ALIGNMENT;
    ulong offset = __atomic_fetch_add(&buffer->used, size, __ATOMIC_RELAXED);
    if (offset >= buffer->capacity)
        return -1;

    global struct printf_record *record =
        (global struct printf_record *)((global char *)(buffer + 1) + offset);
    if (offset + size > buffer->capacity) {
        record->size = 0;
        return -1;
    }
    *record = (struct printf_record){size, arguments_size};
    global ulong *words = (global ulong *)(record + 1);
    for (uint index = 0; index < arguments_size / sizeof(ulong); index++)
        words[index] = arguments[index];
    copy_texts((global char *)words + arguments_size, format, arguments, arguments_size);
    return 0;
}

int __weft_printf(constant char *format, const ulong *arguments, uint arguments_size)
{
    return write_record((global struct printf_header *)HEADER_U64(printf_buffer), format, arguments,
                        arguments_size);
}
