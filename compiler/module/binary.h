/* The saved form of a module. docs/limits.md gives the format, which every later release must read. */
#pragma once

#include "base/arena.h"
#include "compiler/compiler.h"
#include "compiler/module/serialize.h"

/* The spans and the strings of the description point into the bytes that were read. */
struct binary {
    uint32_t target_id; /* the binary_id of its target */
    struct module_description description;
    bool accepts_link_options;
    struct span bitcode;
    bool has_kernels; /* the description has them: only the build of Weft that wrote them can read them */
};

void binary_write(const struct binary *binary, struct bytes *bytes);

/* `arena` receives the lists of kernels and arguments, and has no on_failure. */
enum compiler_status binary_read(struct span bytes, struct arena *arena, struct binary *binary,
                                 struct bytes *log);
