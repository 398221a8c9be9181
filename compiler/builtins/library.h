/* The built-in libraries: bitcode that is embedded in the driver and loaded one shard at a time. The shared
 * library defines every function that programs may call. A target may have a library of its own, which
 * defines primitives or replaces shared functions. */
#pragma once

#include "base/bytes.h"

#include <llvm-c/Core.h>

/* A sequence of archives (see archive.h), which CMake's weft_builtin_library defines. */
struct builtin_library;

/* Whether the shared library defines a function of this mangled name. The search loads no bitcode. */
bool library_defines(const char *name);

/* Gives a body to every library function that `ir` declares, and to the functions that those call.
 * `target_library` is searched before the shared library, and may be NULL. A shard contains the functions of
 * its own source file that it calls, so a replacement must not have callers in the file that it replaces a
 * function of. */
bool library_link(LLVMModuleRef ir, const struct builtin_library *target_library, struct bytes *log);
