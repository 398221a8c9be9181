/* Assertions that say what differed. */
#include "support/support.h"

void check_status(cl_int status, cl_int expected, const char *expression, const char *file, int line)
{
    if (status == expected)
        return;
    print_error("%s gave %d, not %d\n", expression, status, expected);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    fprintf(stderr, "\"%s\" is not in:\n%s\n", part, text);
    _fail(file, line);
}

static void print_element(const char *label, const unsigned char *bytes, size_t size)
{
    print_error("%s 0x", label);
    for (size_t i = size; i-- > 0;)
        print_error("%02x", bytes[i]);
}

void check_elements(const void *actual, const void *expected, size_t count, size_t element_size,
                    const char *file, int line)
{
    const unsigned char *found = actual, *wanted = expected;

    for (size_t i = 0; i < count; i++, found += element_size, wanted += element_size) {
        if (memcmp(found, wanted, element_size) == 0)
            continue;
        print_error("element %zu of %zu", i, count);
        print_element(" is", found, element_size);
        print_element(", not", wanted, element_size);
        print_error("\n");
        _fail(file, line);
    }
}

void check_succeeded(struct child child, const char *file, int line)
{
    if (child.status == 0)
        return;
    fprintf(stderr, "the child ended with status %d:\n%s%s\n", child.status, child.output, child.errors);
    _fail(file, line);
}
