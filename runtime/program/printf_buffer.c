/* Formats the printf calls that kernels have recorded. A conversion that is malformed, or that does not fit
 * its argument, is printed as it was written. */
#include "runtime/program/printf_buffer.h"

#include "compiler/abi/printf_record.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A larger width or precision is reduced to this. */
enum { LARGEST_FIELD = 4096 };

struct span {
    const char *next, *end;
};

struct conversion {
    char flags[8];
    int width, precision; /* The precision is negative if there is none. */
    int vector_size;      /* It is 1 for a scalar. */
    size_t integer_size;
    char letter;
};

void printf_buffer_start(void *buffer, size_t size)
{
    struct printf_header header = {0, (size - sizeof header) / PRINTF_ALIGNMENT * PRINTF_ALIGNMENT};
    memcpy(buffer, &header, sizeof header);
}

/* Consumes `size` bytes and returns their start, or NULL if the span is shorter. */
static const char *take(struct span *span, size_t size)
{
    if ((size_t)(span->end - span->next) < size)
        return NULL;
    span->next += size;
    return span->next - size;
}

static const char *take_text(struct span *span)
{
    return take(span, strnlen(span->next, (size_t)(span->end - span->next)) + 1);
}

static const char *take_argument(struct span *arguments, struct printf_argument *argument)
{
    const char *start = take(arguments, sizeof *argument);
    if (!start)
        return NULL;
    memcpy(argument, start, sizeof *argument);
    if (argument->element_size > sizeof(uint64_t) ||
        argument->size < sizeof *argument + (size_t)argument->element_size * argument->element_count)
        return NULL;
    return take(arguments, argument->size - sizeof *argument);
}

static int parse_number(const char **text)
{
    int number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = MIN(number * 10 + (**text - '0'), LARGEST_FIELD);
    return number;
}

static bool skip(const char **text, const char *prefix)
{
    bool found = !strncmp(*text, prefix, strlen(prefix));
    if (found)
        *text += strlen(prefix);
    return found;
}

static size_t parse_length(const char **text)
{
    static const struct {
        const char *text;
        size_t size;
    } lengths[] = {{"hh", 1}, {"hl", 4}, {"h", 2}, {"ll", 8}, {"l", 8}, {"z", 8}, {"t", 8}};
    for (size_t index = 0; index < COUNT_OF(lengths); index++)
        if (skip(text, lengths[index].text))
            return lengths[index].size;
    return 0;
}

/* Reads what lies between the percent sign and `letter`. */
static bool parse_conversion(const char *text, const char *letter, struct conversion *conversion)
{
    *conversion = (struct conversion){.letter = *letter};
    for (; strchr("-+ #0", *text); text++)
        if (!strchr(conversion->flags, *text))
            conversion->flags[strlen(conversion->flags)] = *text;
    conversion->width = parse_number(&text);
    conversion->precision = skip(&text, ".") ? parse_number(&text) : -1;
    conversion->vector_size = skip(&text, "v") ? parse_number(&text) : 1;
    conversion->integer_size = parse_length(&text);
    return text == letter;
}

static double half_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double magnitude = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return copysign(magnitude, bits >> 15 ? -1 : 1);
}

static double float_value(uint64_t bits, size_t size)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } value = {bits};
    if (size == 2)
        return half_value(bits);
    return size == sizeof(float) ? value.single : value.wide;
}

static void print_integer(struct bytes *text, const struct conversion *conversion, uint64_t bits, size_t size)
{
    size_t asked_size = conversion->integer_size ? conversion->integer_size : sizeof(int32_t);
    if (conversion->vector_size > 1 && !conversion->integer_size)
        asked_size = size;
    unsigned shift = 64 - 8 * (unsigned)MIN(size, asked_size);
    bool is_signed = conversion->letter == 'd' || conversion->letter == 'i';
    bits = is_signed ? (uint64_t)((int64_t)(bits << shift) >> shift) : bits << shift >> shift;

    char format[16];
    (void)snprintf(format, sizeof format, "%%%s*.*l%c", conversion->flags, conversion->letter);
    bytes_print(text, format, conversion->width, conversion->precision, bits);
}

static int signed_width(const struct conversion *conversion)
{
    return strchr(conversion->flags, '-') ? -conversion->width : conversion->width;
}

static void print_element(struct bytes *text, const struct conversion *conversion, uint64_t bits, size_t size)
{
    char scratch[24];
    if (strchr("diouxX", conversion->letter)) {
        print_integer(text, conversion, bits, size);
    } else if (conversion->letter == 'c') {
        bytes_print(text, "%*c", signed_width(conversion), (unsigned char)bits);
    } else if (conversion->letter == 'p') {
        (void)snprintf(scratch, sizeof scratch, "0x%lx", bits);
        bytes_print(text, "%*s", signed_width(conversion), scratch);
    } else {
        (void)snprintf(scratch, sizeof scratch, "%%%s*.*%c", conversion->flags, conversion->letter);
        bytes_print(text, scratch, conversion->width, conversion->precision, float_value(bits, size));
    }
}

static bool fits(const struct conversion *conversion, const struct printf_argument *argument)
{
    bool wants_float = strchr("aAeEfFgG", conversion->letter);
    return argument->element_size && argument->element_count &&
           conversion->vector_size == argument->element_count &&
           wants_float == (argument->kind == PRINTF_FLOAT);
}

/* Prints one conversion, or returns false if it is invalid. Its argument and string are consumed either way,
 * since the kernel recorded them. */
static bool print_conversion(struct bytes *text, const char *start, const char *letter,
                             struct span *arguments, struct span *texts)
{
    struct printf_argument argument;
    struct conversion conversion;
    const char *elements = take_argument(arguments, &argument);
    const char *string =
        elements && *letter == 's' && argument.kind >= PRINTF_POINTER ? take_text(texts) : NULL;
    if (!elements || !parse_conversion(start, letter, &conversion) || !fits(&conversion, &argument))
        return false;

    if (*letter == 's') {
        if (string)
            bytes_print(text, "%*.*s", signed_width(&conversion), conversion.precision, string);
        return string;
    }
    for (size_t index = 0; index < argument.element_count; index++) {
        uint64_t bits = 0;
        memcpy(&bits, elements + index * argument.element_size, argument.element_size);
        if (index > 0)
            bytes_append(text, ",", 1);
        print_element(text, &conversion, bits, argument.element_size);
    }
    return true;
}

static void print_call(struct bytes *text, struct span arguments, struct span texts)
{
    const char *format = take_text(&texts);
    while (format && *format) {
        const char *percent = strchrnul(format, '%'), *letter = *percent ? percent + 1 : percent;
        while (*letter && !printf_is_conversion(*letter))
            letter++;
        bytes_append(text, format, (size_t)(percent - format));
        format = *letter ? letter + 1 : letter;

        if (*letter == '%')
            bytes_append(text, "%", 1);
        else if (!*letter || !print_conversion(text, percent + 1, letter, &arguments, &texts))
            bytes_append(text, percent, (size_t)(format - percent));
    }
}

static void print_records(struct bytes *text, struct span records)
{
    struct printf_record record;
    for (const char *start; (start = take(&records, sizeof record));) {
        memcpy(&record, start, sizeof record);
        if (record.size < sizeof record + record.arguments_size ||
            !take(&records, record.size - sizeof record))
            return;
        const char *texts = start + sizeof record + record.arguments_size;
        print_call(text, (struct span){start + sizeof record, texts}, (struct span){texts, records.next});
    }
}

void printf_buffer_format(const void *buffer, size_t size, struct bytes *text)
{
    struct printf_header header;
    memcpy(&header, buffer, sizeof header);
    const char *records = (const char *)buffer + sizeof header;

    /* The host's locale might have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) {
        text->failed = true;
        return;
    }
    locale_t previous = uselocale(plain);
    print_records(text, (struct span){records, records + MIN(header.used, size - sizeof header)});
    uselocale(previous);
    freelocale(plain);
}
