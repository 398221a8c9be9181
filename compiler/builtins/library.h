/* The built-in library: bitcode embedded in the driver, split by family and loaded lazily. */
#pragma once

#include "base/bytes.h"

#include <llvm-c/Core.h>

/* Whether the library defines a function of this (mangled) name. Loads no bitcode. */
bool library_defines(const char *name);

/* Gives a body to every library function that `ir` declares, and to those that they call. */
bool library_link(LLVMModuleRef ir, struct bytes *log);
