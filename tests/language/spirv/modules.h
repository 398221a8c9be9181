/* Helpers that make SPIR-V modules, and programs from them that the fixture owns. */
#pragma once

#include "support/support.h"

struct module {
    char *bytes;
    size_t size;
};

struct module assemble(struct fixture *fixture, const char *text);

/* Has Clang compile OpenCL C 2.0 with the option `level`, such as "-O2". */
struct module compile(struct fixture *fixture, const char *source, const char *level);

/* A module whose kernel "k" takes `%out`, a pointer to `%uint`. `body` may use the types that modules.c
 * lists, the constants `%0` to `%4`, and the work-item's `%id`; it defines `%result`, which goes to out[id].
 */
struct parts {
    const char *needs, *interface, *modes, *decorations, *globals, *body, *functions;
};

struct module assemble_kernel(struct fixture *fixture, struct parts parts);

cl_program create_program(struct fixture *fixture, struct module module);
cl_program build_module(struct fixture *fixture, struct module module);

/* Asserts that the build fails, and that its log contains `cause`. */
void check_not_built(struct fixture *fixture, struct module module, const char *cause);
