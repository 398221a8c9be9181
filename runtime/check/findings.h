/* What WEFT_CHECK finds: faults in kernels, failed calls and objects never released. Each is printed on
 * standard error when first seen, and added to the file that WEFT_REPORT names. Repeats are only counted. */
#pragma once

#include "base/common.h"

/* Texts that do not apply are NULL. */
struct finding {
    const char *kind;    /* for programs to match: "out-of-bounds", "data-race" */
    const char *message; /* for people, with the offset and the size in it where there are some */
    const char *kernel;  /* a finding in a kernel is an error; any other is a warning */
    const char *call;    /* the entry point */
    const char *file, *source_text;
    uint32_t line;
    uint64_t work_item[3]; /* the global id */
    const char *argument;  /* or the variable */
    bool has_range;
    int64_t offset; /* of the access, in bytes from the start of the object */
    uint64_t size;  /* of the object */
    uint64_t count; /* at least 1 */
};

/* Whether WEFT_CHECK is set, and not to 0. */
bool findings_are_on(void);

/* Copies what it keeps. Findings that agree in kind, kernel, call, file, line and argument are repeats;
 * outside kernels so must their messages, but for the numbers in them. */
void findings_add(const struct finding *finding);
