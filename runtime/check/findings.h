/* What WEFT_CHECK finds: faults in kernels, failed calls and objects never released. Each is printed on
 * standard error when first seen, and added to the file that WEFT_REPORT names. Repeats are only counted. */
#pragma once

#include "base/common.h"

/* One finding. A text that does not apply is NULL. */
struct finding {
    const char *kind;    /* A name for programs to match, such as "out-of-bounds". */
    const char *message; /* A sentence for people, which includes any offset and size. */
    const char *kernel;  /* A finding in a kernel is an error; any other is a warning. */
    const char *call;    /* The entry point. */
    const char *file, *source_text;
    uint32_t line;
    uint64_t work_item[3]; /* The global id. */
    const char *argument;  /* The name of the argument or the variable. */
    bool has_range;
    int64_t offset; /* Where the access is, in bytes from the start of the object. */
    uint64_t size;  /* The size of the object. */
    uint64_t count; /* How often it happened, at least 1. */
};

/* Whether WEFT_CHECK is set, and not to 0. */
bool findings_are_on(void);

/* Reports a finding, and copies what it keeps of it. Findings that agree in kind, kernel, call, file, line
 * and argument are repeats. Outside kernels their messages must also agree, apart from the numbers in
 * them. */
void findings_add(const struct finding *finding);
